//! Lets inline PTX use every instruction that the driver and the GPU have.
//!
//! LLVM writes for an old version of PTX and a generic target, which keeps the cache valid across drivers. It passes
//! inline code through unread, so only the header has to change.

use super::Architecture;

/// The last architecture whose target we know the name of. A later GPU runs the generic code of an earlier one.
const NEWEST: Architecture = Architecture(121);

/// The version of PTX and the target that a driver takes for one GPU.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    architecture: Architecture,
    /// Ten times the version of PTX.
    version: u32,
}

impl Dialect {
    /// `driver` is the version of CUDA as the driver gives it, such as 12080 for 12.8.
    pub fn new(architecture: Architecture, driver: u32) -> Self {
        let version = match (driver / 1000, driver % 1000 / 10) {
            (..=9, _) => 63,
            (10, minor) => 63 + minor,
            (11, minor) => 70 + minor,
            // CUDA 12.6 brought no new version.
            (12, minor) => 80 + minor - u32::from(minor > 5),
            (13, 0) => 90,
            _ => 91,
        };
        Self { architecture, version }
    }

    /// Whether the code may use Hopper's `wgmma`, and write the descriptors of its bulk copies. Assemblers before that
    /// of PTX 8.7 differ in the unit of a descriptor's strides.
    pub fn has_warp_groups(self) -> bool {
        self.architecture == Architecture(90) && self.version >= 87
    }

    /// Gives a module the header of this dialect.
    pub fn apply(self, ptx: &str) -> String {
        let Self { architecture: architecture @ Architecture(sm), version } = self;
        let (version, is_specific) = (version.max(architecture.baseline().1), sm >= 90 && version >= 80);
        let line = |line: &str| match line.split(' ').next() {
            Some(".version") => format!(".version {}.{}\n", version / 10, version % 10),
            Some(".target") if architecture <= NEWEST => {
                format!(".target sm_{sm}{}\n", if is_specific { "a" } else { "" })
            }
            _ => format!("{line}\n"),
        };
        ptx.lines().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Architecture, Dialect};

    #[test]
    fn the_header_follows_the_driver_and_the_gpu() {
        for (sm, driver, version, target) in [
            (75, 10020, "6.5", "75"),
            (87, 11040, "7.4", "87"),
            (90, 11080, "7.8", "90"),
            (90, 12060, "8.5", "90a"),
            (120, 12080, "8.7", "120a"),
            (100, 13000, "9.0", "100a"),
            (130, 14000, "9.1", "70"),
        ] {
            let ptx = Dialect::new(Architecture(sm), driver).apply(".version 6.3\n.target sm_70\nret;\n");
            assert_eq!(ptx, format!(".version {version}\n.target sm_{target}\nret;\n"));
        }
    }
}
