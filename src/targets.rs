//! The list of targets.

use backend::{Target, TargetEntry, Targets};

/// In the order of the page's menu.
pub const TARGETS: Targets = Targets(&[
    TargetEntry::new(
        "mali400",
        "Mali-400",
        &[&mali_pp::PixelProcessor, &mali_gp::GeometryProcessor],
    ),
    TargetEntry::new("evergreen", "Evergreen", &[&r600::EVERGREEN]),
    TargetEntry::new("cayman", "Cayman", &[&r600::CAYMAN]),
    TargetEntry::new("vliw", "Textbook", &[&vliw::Vliw]),
    TargetEntry::new("metal", "Metal", &[&metal::Metal]),
    TargetEntry::NIR,
]);

// These are for tests and defaults that mean one particular target.
pub const MALI400: Target = TARGETS.named("mali400");
pub const EVERGREEN: Target = TARGETS.named("evergreen");
pub const CAYMAN: Target = TARGETS.named("cayman");
pub const VLIW: Target = TARGETS.named("vliw");
pub const METAL: Target = TARGETS.named("metal");
pub const NIR: Target = TARGETS.nir();
