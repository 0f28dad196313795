/* Built with -shared as next.dll, for calls.c. */
__declspec(dllexport) int next(int value)
{
    return value + 1;
}
