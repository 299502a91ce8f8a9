//! Where the enemies stand, so that a search need not look at them all.

use bevy::prelude::*;

/// The side of a cell, which holds two enemies before others have to wait.
const CELL: f32 = 13.0;
const ROOM: usize = 2;
/// The grid repeats after this many cells, so it covers any place with a fixed size.
const SIDE: i32 = 256;

#[derive(Resource)]
pub struct Crowd {
    cells: Vec<Vec<(Entity, Vec2)>>,
}

impl Default for Crowd {
    fn default() -> Self {
        Self { cells: vec![Vec::new(); (SIDE * SIDE) as usize] }
    }
}

fn cell(at: Vec2) -> IVec2 {
    (at / CELL).floor().as_ivec2()
}

fn index(cell: IVec2) -> usize {
    (cell.y.rem_euclid(SIDE) * SIDE + cell.x.rem_euclid(SIDE)) as usize
}

impl Crowd {
    pub fn refill(&mut self, enemies: impl Iterator<Item = (Entity, Vec2)>) {
        self.cells.iter_mut().for_each(Vec::clear);
        enemies.for_each(|(enemy, at)| self.cells[index(cell(at))].push((enemy, at)));
    }

    /// Moves an enemy, unless it would enter a cell that is full.
    pub fn try_move(&mut self, enemy: Entity, from: Vec2, to: Vec2) -> bool {
        let (from, next) = (index(cell(from)), index(cell(to)));
        let has_room = from == next || self.cells[next].len() < ROOM;
        if has_room {
            self.cells[from].retain(|&(other, _)| other != enemy);
            self.cells[next].push((enemy, to));
        }
        has_room
    }

    pub fn within(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = (Entity, Vec2)> {
        let low = cell(centre - radius);
        let high = cell(centre + radius).min(low.saturating_add(IVec2::splat(SIDE - 1)));
        let cells = (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| ivec2(x, y)));
        let nearby = cells.flat_map(|cell| &self.cells[index(cell)]).copied();
        nearby.filter(move |(_, at)| at.distance_squared(centre) <= radius * radius)
    }

    pub fn nearest(&self, centre: Vec2, radius: f32) -> Option<(Entity, Vec2)> {
        let distance = |(_, at): &(Entity, Vec2)| at.distance_squared(centre);
        self.within(centre, radius).min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}
