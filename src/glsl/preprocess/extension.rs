//! The `#extension` directive.

use super::Preprocessor;
use crate::language::{ABSORBED_EXTENSIONS, EXTENSIONS};
use crate::lexer::{Kind, Token};
use crate::report::Checked;

impl Preprocessor<'_, '_, '_> {
    pub(super) fn extension(&mut self, directive: Token, line: &[Token]) -> Checked<()> {
        let form = "write `#extension NAME : require`, `enable`, `warn` or `disable`";
        let &[name, Token { kind: Kind::Colon, .. }, behaviour] = line else {
            return Err(self.error(directive, "malformed `#extension`", form));
        };
        // The compiler of Vulkan's tools takes it anywhere, and an included file cannot come first.
        if !self.output.is_empty() && !self.language.is_vulkan() && self.includers.is_empty() {
            let message = "`#extension` must come before any code";
            return Err(self.error(directive, message, "move it up, below `#version`"));
        }
        let (wanted, behaviour_word) = (&self.names[name.name], &self.names[behaviour.name]);
        match (wanted, behaviour_word) {
            ("all", "require" | "enable") => {
                let message = "extensions cannot all be enabled at once";
                return Err(self.error(behaviour, message, "name each extension that is needed"));
            }
            (_, "require" | "enable" | "warn" | "disable") => {}
            _ => return Err(self.error(behaviour, "unknown extension behaviour", form)),
        }
        self.takes_file_names |= wanted.ends_with("_directive") || wanted.ends_with("_include");
        let mut known =
            ABSORBED_EXTENSIONS.iter().any(|&(it, since)| it == wanted && self.language.has(since));
        for &(extension, spelling, since) in EXTENSIONS {
            let is_meant = wanted == spelling || (wanted == "all" && extension.is_of_drivers());
            if is_meant && self.language.has(since) {
                self.language.set(extension, behaviour_word != "disable");
                known = true;
            }
        }
        if !known {
            let message =
                format!("extension `{wanted}` is not supported in {}", self.language.version);
            let help = format!("use it only under `#ifdef {wanted}`");
            match behaviour_word {
                "require" => return Err(self.error(name, message, help)),
                _ => self.report.warning(name.span(), message, help),
            }
        }
        Ok(())
    }
}
