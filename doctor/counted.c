/* doctor/counted.c: the one function of tickprof-doctor.exe that is compiled with -pg. */
#include "doctor/findings.h"

#include <windows.h>

uint32_t counted_next(uint32_t number)
{
    return (uint32_t)MulDiv((int)number, 1, 1) + 1;
}
