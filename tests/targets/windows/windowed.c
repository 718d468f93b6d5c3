/* Opens a red window, and prints its keys, characters and clicks. Each F9 loses 5000 bytes. */
#include <stdio.h>

#include "puppet.h"

static LRESULT CALLBACK on_message(HWND window, UINT message, WPARAM word, LPARAM details)
{
    if (message == WM_KEYDOWN && word == VK_F9)
        kept = malloc(5000);
    if (message == WM_KEYDOWN && (word == VK_F9 || word == 'N'))
        printf("key %s%s\n", GetKeyState(VK_CONTROL) < 0 ? "ctrl+" : "", word == 'N' ? "n" : "F9");
    if (message == WM_CHAR && word >= ' ')
        printf("character %d\n", (int)word);
    if (message == WM_LBUTTONDOWN)
        printf("click %d %d\n", LOWORD(details), HIWORD(details));
    if (message == WM_DESTROY) {
        puts("closed");
        PostQuitMessage(0);
    }
    fflush(stdout);
    return DefWindowProcW(window, message, word, details);
}

int main(void)
{
    RegisterClassW(&(WNDCLASSW){ .lpfnWndProc = on_message,
                                 .hbrBackground = CreateSolidBrush(RGB(255, 0, 0)),
                                 .lpszClassName = L"windowed" });
    UpdateWindow(CreateWindowW(L"windowed", L"", WS_POPUP | WS_VISIBLE, 30, 40, 200, 100, NULL,
                               NULL, NULL, NULL));
    for (MSG message; GetMessageW(&message, NULL, 0, 0) > 0;) {
        TranslateMessage(&message);
        DispatchMessageW(&message);
    }
    return 0;
}
