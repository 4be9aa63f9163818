//! The tags that give our prompts their structure.

/// Text from elsewhere must not be able to open or close one.
const TAGS: [&str; 7] =
    ["tool_results", "result", "task", "your_reply", "message", "scene", "screen"];

/// The text with `&lt;` for the `<` of anything that looks like one of our tags.
pub fn inert(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = piece
            .trim_start_matches(['/', ' '])
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next();
        // `Vec<Result>` and `Box<Task>` are code, and no tag of ours starts so.
        let is_code = piece.starts_with(char::is_uppercase)
            && piece.contains(char::is_lowercase)
            && !piece.starts_with("Tool_");
        let ours = name.is_some_and(|name| TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(name)));
        safe.push_str(if ours && !is_code { "&lt;" } else { "<" });
        safe.push_str(piece);
    }
    safe
}
