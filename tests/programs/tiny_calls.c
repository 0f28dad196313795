/* Makes 400 million calls to a one-line function, which with -DLIBRARY is built as a DLL. */
#ifdef LIBRARY
__declspec(dllexport) int next(int value)
{
    return value + 1;
}
#else
__declspec(dllimport) int next(int value);

int main(void)
{
    for (int i = 0; i < 400000000;)
        i = next(i);
    return 0;
}
#endif
