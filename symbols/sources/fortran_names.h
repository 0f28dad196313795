/* symbols/sources/fortran_names.h: the symbols of gfortran, Flang and Intel's Fortran. */
#ifndef SYMBOLS_SOURCES_FORTRAN_NAMES_H
#define SYMBOLS_SOURCES_FORTRAN_NAMES_H

#define FORTRAN_MAIN_SYMBOL "MAIN__"

/* "module::procedure" or "MAIN"; NULL if the symbol has none of their forms. */
const char *fortran_name(const char *symbol);

#endif
