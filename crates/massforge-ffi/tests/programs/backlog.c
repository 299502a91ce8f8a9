// A host that never drains is refused, and loses no event.

#include "check.h"

enum { BATCH = 100000 };

int main(void) {
    static MfEntity targets[BATCH];
    OK(mf_rules_load("rules.toml", &rules));
    OK(mf_world_create(rules, 1, &world));
    OK(mf_world_record_events(world, MF_EVENT_RAISED));
    orc = spawn("orc", 1);
    for (size_t i = 0; i < BATCH; i++) targets[i] = orc;
    const MfAction *dawn = DO(RAISE, .subject = ID(CUSTOM_EVENT, "dawn"));

    size_t raised = 0, count, left;
    MfStatus status;
    while ((status = mf_world_perform_batch(world, dawn, targets, BATCH)) == MF_OK) {
        raised += BATCH;
        HOLDS(raised < 10000000);
    }
    IS(status, MF_REFUSED_UNDRAINED);
    FAILS(mf_world_advance(world, MF_FRAME(60), NULL), MF_REFUSED_UNDRAINED, "drained");

    OK(mf_world_drain_events(world, NULL, 0, sizeof(MfEvent), &count, &left));
    IS(left, raised);
    OK(mf_world_destroy(world));
    return mf_rules_destroy(rules);
}
