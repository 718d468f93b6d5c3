/* What the screen shows where a window is. That needs nothing of its program, which may hang. */
#undef NOGDI

#include "scenarios/window/windows/desktop_state.h"

/* Windows keeps no picture of a window that has gone. */
desktop_outcome desktop_capture(desktop *d, int tree, bool or_last, picture *taken, pl_error *err)
{
    (void)d, (void)or_last;
    HWND window = window_of_tree(tree);
    RECT inside;
    POINT corner = { 0 };
    if (!window || IsIconic(window) || !GetClientRect(window, &inside) ||
        !ClientToScreen(window, &corner)) {
        pl_fail(err, "has no window");
        return DESKTOP_WAIT;
    }
    int width = inside.right, height = inside.bottom;
    BITMAPINFO format = { .bmiHeader = { sizeof format.bmiHeader, width, -height, 1, 32, BI_RGB } };
    HDC screen = GetDC(NULL), memory = CreateCompatibleDC(screen);
    void *pixels = NULL;
    HBITMAP bitmap = CreateDIBSection(screen, &format, DIB_RGB_COLORS, &pixels, NULL, 0);
    bool copied =
        (bitmap && SelectObject(memory, bitmap) &&
         BitBlt(memory, 0, 0, width, height, screen, corner.x, corner.y, SRCCOPY) && GdiFlush()) ||
        win32_fail(err, "read the screen");
    if (copied) {
        size_t count = (size_t)width * height;
        *taken = (picture){ width, height, pl_alloc(count, 3) };
        for (size_t i = 0; i < 3 * count; i++)
            taken->rgb[i] = ((const uint8_t *)pixels)[i / 3 * 4 + 2 - i % 3];
    }
    DeleteDC(memory);
    DeleteObject(bitmap);
    ReleaseDC(NULL, screen);
    return copied ? DESKTOP_DONE : DESKTOP_ERROR;
}
