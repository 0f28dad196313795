/* A picture gallery with five faults for the manual to find: a slow start, a hitch, a contended
   lock, a leak, and a file that it reads again for every frame. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { FRAMES = 100, FONTS = 3000, PICTURE_BYTES = 4 << 20 };

static CRITICAL_SECTION cache_lock;
static HANDLE wanted, loaded;
static unsigned char *picture;
static const char *caption;

static int find_fonts(void)
{
    int found = 0;
    for (int i = 0; i < FONTS; i++)
        found += GetFileAttributesA("fonts.dat") != INVALID_FILE_ATTRIBUTES;
    return found;
}

static void check_for_updates(void)
{
    Sleep(400); /* stands for a slow server */
}

static void decode_picture(void)
{
    picture = malloc(PICTURE_BYTES);
    for (ULONGLONG end = GetTickCount64() + 300; picture && GetTickCount64() < end;) {
        for (unsigned i = 1; i < PICTURE_BYTES; i++)
            picture[i] = (unsigned char)(i * i / 7);
    }
}

static void trim_cache(void)
{
    EnterCriticalSection(&cache_lock);
    Sleep(200); /* stands for a slow disk */
    LeaveCriticalSection(&cache_lock);
}

static DWORD WINAPI loader(void *unused)
{
    (void)unused;
    WaitForSingleObject(wanted, INFINITE);
    decode_picture();
    SetEvent(loaded);
    trim_cache();
    return 0;
}

static void open_picture(void)
{
    SetEvent(wanted);
    WaitForSingleObject(loaded, INFINITE);
}

static int read_zoom(void)
{
    FILE *file = fopen("gallery.ini", "r");
    if (!file)
        return '1';
    int zoom = fgetc(file);
    fclose(file);
    return zoom;
}

static void draw_frame(void)
{
    EnterCriticalSection(&cache_lock);
    caption = _strdup(read_zoom() == '1' ? "Actual size" : "Zoomed");
    LeaveCriticalSection(&cache_lock);
    Sleep(10);
}

int main(void)
{
    FILE *settings = fopen("gallery.ini", "w");
    if (!settings || fputs("1\n", settings) < 0 || fclose(settings))
        return 1;
    InitializeCriticalSection(&cache_lock);
    wanted = CreateEventA(NULL, FALSE, FALSE, NULL);
    loaded = CreateEventA(NULL, FALSE, FALSE, NULL);
    HANDLE thread = CreateThread(NULL, 0, loader, NULL, 0, NULL);
    int fonts = find_fonts();
    check_for_updates();

    for (int frame = 0; frame < FRAMES; frame++) {
        if (frame == FRAMES / 2)
            open_picture();
        draw_frame();
    }
    WaitForSingleObject(thread, INFINITE);
    printf("%d frames, %d fonts, %s\n", FRAMES, fonts, caption);
    free(picture);
    return 0;
}
