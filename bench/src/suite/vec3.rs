//! A vector in space. `common.cuh` has the same type.

use std::ops::{Add, Mul, Sub};

use sycl_rs::prelude::*;

use super::element::Element;
use crate::harness::unit;

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[device]
impl Vec3 {
    pub(super) fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    /// A point of the unit cube.
    pub(super) fn random(i: usize, salt: u64) -> Self {
        Self::new(unit(3 * i, salt) as f32, unit(3 * i + 1, salt) as f32, unit(3 * i + 2, salt) as f32)
    }

    pub(super) fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

#[device]
impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[device]
impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

#[device]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl Element for Vec3 {
    fn numbers(self) -> impl Iterator<Item = f64> {
        [self.x, self.y, self.z].numbers()
    }
}
