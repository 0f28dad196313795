/* As a DLL, has the exports by which CPython is known, but is of a version that does not exist. As
   a program, spends its time in that DLL. */
#ifdef AS_DLL
__declspec(dllexport) const unsigned long Py_Version = 0x036300f0;
__declspec(dllexport) char _PyRuntime[4096] = "xdebugpy";
__declspec(dllexport) const char *PyCode_Type[4] = {0, 0, 0, "code"};

__declspec(dllexport) void _PyEval_EvalFrameDefault(void)
{
    for (volatile unsigned i = 0; i < 200000000; i++)
        continue;
}
#else
void _PyEval_EvalFrameDefault(void);

int main(void)
{
    _PyEval_EvalFrameDefault();
    return 0;
}
#endif
