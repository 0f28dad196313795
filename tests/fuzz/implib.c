/* tests/fuzz/implib.c: a DLL or an import library, read and written as a counting library. */
#include "dllhook/implib/implib.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct implib library = {0};
    struct vector archive = {0};
    if (implib_read(&library, bytes, size, "input.dll") && implib_write(&library, &archive))
        EXPECT(archive.count >= 8 && memcmp(archive.items, "!<arch>\n", 8) == 0);
    else
        EXPECT(library.error && *library.error);
    vector_free(&archive);
    implib_free(&library);
    return 0;
}
