// The fight of fight.c, through the C++ owners.
//
//     fight fight.toml

#include <array>
#include <cinttypes>

#include "massforge.hpp"

class Game {
public:
    explicit Game(const char *path)
        : rules(mf::Rules::load(path).value()), world(mf::World::create(rules, 7).value()) {
        mf::must(mf_world_set_areas(world, list_near, this));
        mf::must(mf_world_record_events(world, MF_EVENT_DIED));
        const MfEntity mage = world.spawn(id(MF_KIND_TEMPLATE, "mage"), mage_key).value();
        const MfValue level{id(MF_KIND_INPUT, "level"), 0, MF_NUMBER(2)};
        for (const Orc &orc : orcs) {
            const MfEntity target = world.spawn(id(MF_KIND_TEMPLATE, "orc"), orc.key).value();
            MfAction poison = mf::action(MF_DO_APPLY, id(MF_KIND_EFFECT, "poison"), target);
            poison.source = mage;
            poison.inputs = &level;
            poison.input_count = 1;
            world.perform(poison).value();
        }
    }

    // The world's callback points here.
    Game(Game &&) = delete;

    void play(int frames) {
        const MfEntity mage = world.entity_with_key(mage_key).value();
        const MfId nova = id(MF_KIND_ABILITY, "nova");
        while (frames-- > 0) {
            // A refusal changes nothing, so it is fine to try each frame.
            if (auto used = world.use(nova, mage); used.status() < MF_OK) used.value();
            world.advance(MF_FRAME(60)).value();
            mf::must(world.drain_events([&](const MfEvent &died) {
                const MfKey key = world.info(died.entity).value().key;
                std::printf("%" PRIu64 " died at %.2f s\n", key, mf_time_to_seconds(died.time));
            }));
        }
    }

    void mispredict() {
        const mf::Checkpoint checkpoint = mf::Checkpoint::of(world).value();
        play(60);
        mf::must(mf_world_rollback(world, checkpoint));
    }

    void save_and_load() { mf::must(world.load(world.save().value())); }

    uint64_t hash() const { return world.hash().value(); }

private:
    struct Orc {
        MfKey key;
        int distance;
    };
    static constexpr MfKey mage_key = 1;
    std::array<Orc, 3> orcs{{{2, 2}, {3, 9}, {4, 4}}};
    mf::Rules rules;
    mf::World world;

    MfId id(MfKind kind, const char *name) const { return rules.find(kind, name).value(); }

    static void list_near(void *game, MfCall *call, MfId) noexcept {
        for (const Orc &orc : static_cast<Game *>(game)->orcs) {
            if (orc.distance <= 5) mf_call_add_keys(call, &orc.key, 1);
        }
    }
};

int main(int argc, char **argv) {
    mf::must(mf_abi_check(MF_ABI_VERSION));
    Game game(argc > 1 ? argv[1] : "fight.toml");
    game.mispredict();
    game.play(165);
    game.save_and_load();
    game.play(435);
    std::printf("hash %016" PRIx64 "\n", game.hash());
}
