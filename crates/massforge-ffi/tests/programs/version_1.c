// What programs built against ABI 1.0 rely on. Each pin is the last constant or field that its group
// had then, which anything inserted or removed before it would move. Add pins, and never change one.

#include "massforge.h"

#define PIN(condition) extern char pinned[(condition) ? 1 : -1]
#define POINTERS(count) ((count) * sizeof(void *))

PIN(MF_ABI_VERSION >> 16 == 1);
PIN(MF_ERROR_POISONED == -11 && MF_REFUSED_ENTITY_LIMIT == 27);
PIN(MF_EVENT_TAG_CHANGED == 1 << 25 && MF_WARNING_HOST_MISSING == 5);
PIN(MF_CANCELLED_RESTORED == 9 && MF_REMOVED_DESPAWNED == 7);
PIN(MF_KIND_AREA == 13 && MF_KIND_SHIFT == 26 && MF_DO_CALL == 20);

PIN(sizeof(MfEntity) == 16 && sizeof(MfValue) == 16 && sizeof(MfCountdown) == 16);
PIN(sizeof(MfTagCount) == 8 && sizeof(MfSource) == POINTERS(3));

PIN(offsetof(MfAbilityStatus, ready_in) == 48);
PIN(offsetof(MfAction, input_count) == 64 + POINTERS(3));
PIN(offsetof(MfCastStatus, pulses) == 84);
PIN(offsetof(MfClock, dilation) == 24);
PIN(offsetof(MfContext, other) == 64);
PIN(offsetof(MfEffectStatus, suspended) == 80);
PIN(offsetof(MfEntityInfo, source_id) == 24);
PIN(offsetof(MfEvent, ticket) == 160);
PIN(offsetof(MfOutcome, instance) == 16);
PIN(offsetof(MfProgress, banked) == 16);
PIN(offsetof(MfRestore, length) == 40 + POINTERS(1));
PIN(offsetof(MfSaveInfo, target_source_id) == 32);
PIN(offsetof(MfSpawn, attribute_count) == 24 + POINTERS(1));
PIN(offsetof(MfStatistics, dropped_events) == 72);
PIN(offsetof(MfTicketStatus, instance) == 40);
PIN(offsetof(MfUse, input_count) == 40 + POINTERS(1));
