/* A libFuzzer target for the readers of FORMATS. */
#include <stdio.h>
#include <string.h>

#include "tests/unit/import/any_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* NULL leaves the format to be recognised. */
    static char *const formats[] = { FORMATS, NULL };
    for (size_t i = 0; i < PL_COUNT(formats); i++) {
        import_options options = { .format = formats[i] };
        if (size % 4 == 0)
            options = (import_options){ formats[i], .interval_s = 1, .unit_bytes = PL_KIB };
        if (size % 8 == 1 && formats[i] && !strcmp(formats[i], "log"))
            options.pattern =
                "(?<subject>\\w*)\\[(?<time>.*?)\\]|(?<label>\\w+)=(?<size>\\d+)(?<unit>\\w*)";
        if (size % 16 == 2)
            options.columns = (pl_strings){ (char *[]){ "e" }, 1, 1 };
        pl_recording recording = { 0 };
        pl_error err = { 0 };
        const char *flaw = import_bytes(&options, bytes, size, &recording, &err)
                               ? recording_flaw(&recording)
                           : *err.message ? NULL
                                          : "a failure has no message";
        if (flaw) {
            fprintf(stderr, "%s\n", flaw);
            abort();
        }
        pl_recording_clear(&recording);
    }
    return 0;
}
