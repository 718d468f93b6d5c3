#include "probes/heap/heap_probe.h"

/* The breakdown tells which pages of each heap are resident. Commit, which is measured here, does
 * not depend on that. */
void heap_probe_explain(heap_probe *probe, double private_bytes, pl_measures *measures)
{
    (void)probe, (void)private_bytes, (void)measures;
}
