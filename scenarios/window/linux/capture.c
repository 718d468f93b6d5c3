#include "scenarios/window/linux/x11.h"

#include <string.h>

enum { SERVER_PIXEL_BYTES = 4 };

static xcb_rectangle_t on_screen(const desktop *d, xcb_rectangle_t place)
{
    int left = PL_MAX(place.x, 0), top = PL_MAX(place.y, 0);
    int right = PL_MIN(place.x + place.width, d->screen->width_in_pixels);
    int bottom = PL_MIN(place.y + place.height, d->screen->height_in_pixels);
    return (xcb_rectangle_t){ (int16_t)left, (int16_t)top, PL_MAX(right - left, 0),
                              PL_MAX(bottom - top, 0) };
}

static const uint8_t *pixel_at(xcb_get_image_reply_t *image, int width, int x, int y)
{
    return xcb_get_image_data(image) + ((size_t)y * width + x) * SERVER_PIXEL_BYTES;
}

/* The part of the image that is not black. */
static xcb_rectangle_t painted_part(xcb_get_image_reply_t *image, int width, int height)
{
    int left = width, top = height, right = 0, bottom = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (memcmp(pixel_at(image, width, x, y), "\0\0", 3) != 0) {
                left = PL_MIN(left, x);
                top = PL_MIN(top, y);
                right = PL_MAX(right, x + 1);
                bottom = y + 1;
            }
    return (xcb_rectangle_t){ (int16_t)left, (int16_t)top, PL_MAX(right - left, 0),
                              PL_MAX(bottom - top, 0) };
}

static picture picture_of(xcb_get_image_reply_t *image, int width, xcb_rectangle_t part)
{
    picture made = { part.width, part.height, pl_alloc((size_t)part.width * part.height, 3) };
    uint8_t *to = made.rgb;
    for (int y = part.y; y < part.y + part.height; y++)
        for (int x = part.x; x < part.x + part.width; x++)
            for (int channel = 3; channel--;)
                *to++ = pixel_at(image, width, x, y)[channel];
    return made;
}

/* A virtual screen is read as a whole, with any menu or dialog. A real one shows others' windows
 * too, so there it is the window alone. */
desktop_outcome desktop_capture(desktop *d, int tree, bool or_last, picture *taken, pl_error *err)
{
    xcb_rectangle_t place;
    xcb_window_t window = x11_find_window(d, tree, &place);
    pl_fail(err, "has no window");
    if (!window && !(or_last && d->is_virtual))
        return DESKTOP_WAIT;
    xcb_rectangle_t area =
        on_screen(d, window ? place : (xcb_rectangle_t){ 0, 0, INT16_MAX, INT16_MAX });
    xcb_get_image_cookie_t asked =
        d->is_virtual
            ? xcb_get_image(d->x, XCB_IMAGE_FORMAT_Z_PIXMAP, d->screen->root, area.x, area.y,
                            area.width, area.height, UINT32_MAX)
            : xcb_get_image(d->x, XCB_IMAGE_FORMAT_Z_PIXMAP, window, (int16_t)(area.x - place.x),
                            (int16_t)(area.y - place.y), area.width, area.height, UINT32_MAX);
    PL_AUTO xcb_get_image_reply_t *image = xcb_get_image_reply(d->x, asked, NULL);
    if (!image)
        return DESKTOP_WAIT;
    bool is_true_colour =
        (image->depth == 24 || image->depth == 32) &&
        xcb_get_image_data_length(image) == area.width * area.height * SERVER_PIXEL_BYTES;
    xcb_rectangle_t part = { 0, 0, area.width, area.height };
    if (is_true_colour)
        *taken = picture_of(image, area.width,
                            window ? part : painted_part(image, area.width, area.height));
    if (!is_true_colour)
        return pl_fail(err, "a screenshot needs a display with 24 bits of colour"), DESKTOP_ERROR;
    return taken->width && taken->height ? DESKTOP_DONE : DESKTOP_WAIT;
}
