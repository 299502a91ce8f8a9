//! The whole arena as one mesh of coloured shapes, made again each frame.

use std::f32::consts::TAU;

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;

use crate::arena::{Flight, Health, Hero, MaxHealth, Position, Size};
use crate::looks::{Age, Icons, Ring, Tint};

const ZOOM_OUT: f32 = 1.25;
const FULL: LinearRgba = LinearRgba::rgb(0.03, 0.12, 0.03);
const LEFT: LinearRgba = LinearRgba::rgb(0.2, 0.9, 0.2);
const LOST: LinearRgba = LinearRgba::rgb(0.5, 0.01, 0.01);

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(Color::srgb(0.06, 0.06, 0.08)))
        .add_systems(Startup, set_up)
        .add_systems(PostUpdate, (follow_hero, redraw).before(TransformSystems::Propagate));
}

fn set_up(
    meshes: Res<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    mut commands: Commands,
) {
    let lens = OrthographicProjection { scale: ZOOM_OUT, ..OrthographicProjection::default_2d() };
    commands.spawn((Camera2d, Projection::from(lens), Msaa::Off));
    let material = MeshMaterial2d(materials.add(ColorMaterial::default()));
    commands.spawn((Mesh2d(meshes.reserve_handle()), material, NoFrustumCulling));
}

fn follow_hero(
    hero: Single<&Position, With<Hero>>,
    mut camera: Single<&mut Transform, With<Camera>>,
) {
    camera.translation = hero.extend(0.0);
}

#[derive(Default)]
struct Canvas {
    positions: Vec<[f32; 3]>,
    colors: Vec<[f32; 4]>,
    indices: Vec<u32>,
}

impl Canvas {
    fn quad(&mut self, corners: [Vec2; 4], color: LinearRgba) {
        let first = self.positions.len() as u32;
        self.positions.extend(corners.map(|corner| [corner.x, corner.y, 0.0]));
        self.colors.extend([color.to_f32_array(); 4]);
        self.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
    }

    fn rectangle(&mut self, corner: Vec2, size: Vec2, color: LinearRgba) {
        self.quad([Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|it| corner + it * size), color);
    }

    fn diamond(&mut self, centre: Vec2, radius: f32, color: LinearRgba) {
        self.quad([Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y].map(|it| centre + it * radius), color);
    }

    fn ring(&mut self, centre: Vec2, radius: f32, width: f32, color: LinearRgba) {
        const PIECES: u8 = 40;
        let spoke = |piece| Vec2::from_angle(f32::from(piece) / f32::from(PIECES) * TAU);
        for (a, b) in (0..PIECES).map(|piece| (spoke(piece), spoke(piece + 1))) {
            let corners = [a * (radius - width), a * radius, b * radius, b * (radius - width)];
            self.quad(corners.map(|corner| centre + corner), color);
        }
    }

    fn combatant(&mut self, look: &LookItem) {
        let (at, size) = (look.at.0, look.size.0);
        self.diamond(at, size, look.tint.0);
        let (corner, bar) = (at + vec2(-size, size + 1.0), vec2(2.0 * size, 1.5));
        let share = look.health.0 / look.max_health.0;
        self.rectangle(corner, bar, if share < 1.0 { LOST } else { FULL });
        if share < 1.0 {
            self.rectangle(corner, bar * vec2(share, 1.0), LEFT);
        }
        for (place, &(_, color)) in look.icons.0.iter().enumerate() {
            self.rectangle(corner + vec2(5.0 * place as f32, 2.5), Vec2::splat(4.0), color);
        }
    }

    fn into_mesh(self) -> Mesh {
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.colors)
            .with_inserted_indices(Indices::U32(self.indices))
    }
}

#[derive(bevy::ecs::query::QueryData)]
struct Look {
    at: &'static Position,
    size: &'static Size,
    tint: &'static Tint,
    health: &'static Health,
    max_health: &'static MaxHealth,
    icons: &'static Icons,
}

fn redraw(
    hero: Single<Look, With<Hero>>,
    enemies: Query<Look, Without<Hero>>,
    projectiles: Query<(&Position, &Tint), With<Flight>>,
    rings: Query<(&Position, &Ring, &Tint, &Age)>,
    window: Single<&Window>,
    mesh: Single<&Mesh2d>,
    mut meshes: ResMut<Assets<Mesh>>,
) -> Result {
    let view = Rect::from_center_size(hero.at.0, window.size() * ZOOM_OUT).inflate(16.0);
    let mut canvas = Canvas::default();
    enemies.iter().filter(|it| view.contains(it.at.0)).for_each(|it| canvas.combatant(&it));
    for (at, ring, tint, age) in rings {
        canvas.ring(at.0, ring.0, 1.0 + 5.0 * (1.0 - age.0), tint.0);
    }
    projectiles.iter().for_each(|(at, tint)| canvas.diamond(at.0, 7.0, tint.0));
    canvas.combatant(&hero);
    Ok(meshes.insert(mesh.id(), canvas.into_mesh())?)
}
