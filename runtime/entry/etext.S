/* runtime/entry/etext.S: the end of the module's code, which gcrt2.o asks for and lld does not define.
   It is weak, so the program's own definition wins, and so does that of GNU ld's script. On i686
   too, gcrt2.o spells it without an underscore. */

    .section .text.zz_tickprof, "xr" /* lld puts the code in order of its sections' names */
    int3
    .weak etext
etext:
    int3
