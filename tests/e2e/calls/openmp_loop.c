/* Build with -fopenmp. Right: cell has 600 calls and a quarter of the time; the rest is in the
   body of the loop, which GCC makes a static function. */
#include "spin.h"

KEEP void cell(void)
{
    SPIN(1);
}

int main(void)
{
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 600; i++) {
        cell();
        SPIN(3);
    }
    return 0;
}
