/* With -DDLL, a stand-in for an interpreter. Otherwise a program that loads the DLL named by its
   first argument, and works in it if there is a second. */
#include <windows.h>

#include "spin.h"

#ifdef DLL
__declspec(dllexport) void interpret(void)
{
    SPIN(200);
}
#else
int main(int count, char **arguments)
{
    void (*interpret)(void) =
        (void (*)(void))GetProcAddress(LoadLibraryA(arguments[1]), "interpret");
    if (count > 2)
        interpret();
    else
        SPIN(200);
    return !interpret;
}
#endif
