/* The main thread's last act is a wait that ends. That of `park` never does. */
#include "spin.h"

#include <windows.h>

KEEP DWORD WINAPI park(void *unused)
{
    Sleep(INFINITE);
    return unused != NULL;
}

int main(void)
{
    CreateThread(NULL, 0, park, NULL, 0, NULL);
    Sleep(400);
    return 0;
}
