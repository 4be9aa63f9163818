//! Versions of tmux.

pub const OLDEST: Version = Version(3, 2);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

impl Version {
    /// Reads `3.3a`, `next-3.6` and the like. A build with no number is taken to be recent.
    pub fn parse(text: &str) -> Self {
        let mut numbers =
            text.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
        match (numbers.next(), numbers.next()) {
            (Some(major), Some(minor)) if !text.contains("openbsd") => Self(major, minor),
            _ => OLDEST,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_as_numbers() {
        assert_eq!(Version::parse("tmux 3.3a"), Version(3, 3));
        assert!(
            Version::parse("tmux 3.1c") < OLDEST && Version::parse("next-3.10") > Version(3, 7)
        );
        assert_eq!(Version::parse("tmux master"), OLDEST);
    }
}
