//! The promise: no stacking policy loses a pulse, a stack or time that it should keep.

use massforge::{Action, EventKind, Origin};

use crate::game::Game;

#[test]
fn an_instant_effect_knows_its_stacks_and_is_credited() {
    let mut game = Game::new(r#"effects.jab.on_apply = [{ damage = "5 * stacks" }]"#);
    let ([unit], jab) = (game.units(), game.effect("jab"));
    game.record_events(EventKind::Damaged);
    game.act(Action::apply(jab).count(3).on(unit));
    assert_eq!((game.health(unit), game.events()[0].origin()), (85, Some(Origin::Effect(jab))));
}
