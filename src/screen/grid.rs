//! A styled capture as rows of text, with faint text told from the rest.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const SIDES: [char; 5] = ['│', '┃', '║', '▌', ' '];

#[derive(Debug, Default)]
pub struct Row {
    /// All that shows, with the trailing spaces that the program wrote.
    pub text: String,
    /// The same columns, with spaces in place of dim and grey text.
    pub bright: String,
}

impl Row {
    /// The text inside the sides of a box, if any.
    pub fn inner(&self) -> &str {
        inner(&self.text)
    }

    pub fn is_blank(&self) -> bool {
        self.inner().is_empty()
    }

    /// Whether the text reaches the last column, and so probably goes on in the next row.
    pub fn fills(&self, width: usize) -> bool {
        // A wide character that did not fit leaves the last column empty.
        let used = self.text.width();
        used + 1 >= width && self.text.trim_end().width() + 2 >= width && !is_rule(&self.text)
    }

    /// The first `columns` columns, filled up with spaces.
    pub fn up_to(&self, columns: usize) -> String {
        let left = left_of(&self.text, columns);
        format!("{left}{}", " ".repeat(columns.saturating_sub(left.width())))
    }
}

pub fn left_of(text: &str, column: usize) -> &str {
    &text[..text.len() - right_of(text, column).len()]
}

/// The text from a column on.
pub fn right_of(text: &str, column: usize) -> &str {
    let mut used = 0;
    text.trim_start_matches(|c: char| {
        used += c.width().unwrap_or(0);
        used <= column
    })
}

pub fn inner(line: &str) -> &str {
    line.trim_matches(SIDES)
}

/// Whether the line is a horizontal rule, or the top or bottom of a box.
pub fn is_rule(line: &str) -> bool {
    let line = line.trim();
    let drawn = |c: char| ('─'..='▟').contains(&c) && !SIDES.contains(&c);
    line.chars().take(2).filter(|&c| drawn(c)).count() == 2
}

pub fn rows(styled: &str, colours_are_faint: bool) -> Vec<Row> {
    // tmux writes only the changes of style, so the pen carries over from row to row.
    let mut pen = Pen { colours_are_faint, ..Pen::default() };
    styled.lines().map(|line| pen.draw(line)).collect()
}

#[derive(Default)]
struct Pen {
    colours_are_faint: bool,
    dim: bool,
    grey: bool,
}

impl Pen {
    fn draw(&mut self, line: &str) -> Row {
        let mut row = Row::default();
        let mut parts = line.split('\x1b');
        self.write(parts.next().unwrap_or_default(), &mut row);
        for part in parts {
            if let Some((codes, text)) = part.strip_prefix('[').and_then(|p| p.split_once('m')) {
                self.restyle(codes);
                self.write(text, &mut row);
            } else if let Some(text) = part.strip_prefix('\\') {
                // The end of a hyperlink's address, which was dropped.
                self.write(text, &mut row);
            }
        }
        row
    }

    fn write(&self, text: &str, row: &mut Row) {
        for c in text.chars().filter(|&c| c == '\t' || !c.is_control() && c != '\u{200b}') {
            let c = if c.is_whitespace() { ' ' } else { c };
            row.text.push(c);
            if self.dim || self.grey {
                row.bright.extend(std::iter::repeat_n(' ', c.width().unwrap_or(0)));
            } else {
                row.bright.push(c);
            }
        }
    }

    fn restyle(&mut self, codes: &str) {
        let number = |code: &str| if code.is_empty() { 0 } else { code.parse().unwrap_or(u8::MAX) };
        let mut codes = codes.split(';').map(number);
        while let Some(code) = codes.next() {
            match code {
                0 => (self.dim, self.grey) = (false, false),
                2 => self.dim = true,
                22 => self.dim = false,
                39 => self.grey = false,
                30..=37 | 90..=97 => self.grey = code == 90 || self.colours_are_faint,
                38 => self.grey = takes_grey(&mut codes) || self.colours_are_faint,
                48 | 58 => _ = takes_grey(&mut codes),
                _ => {}
            }
        }
    }
}

/// Reads an indexed or RGB colour, and says whether it is a middle grey.
fn takes_grey(codes: &mut impl Iterator<Item = u8>) -> bool {
    let mut next = || codes.next().unwrap_or(0);
    if next() == 5 {
        return matches!(next(), 8 | 59 | 102 | 145 | 240..=248);
    }
    let mut rgb = [next(), next(), next()];
    rgb.sort_unstable();
    rgb[0] >= 80 && rgb[2] <= 176 && rgb[2] - rgb[0] <= 32
}
