//! Fits a screenshot to what model APIs take. A tall one is cut into parts, since its text could not be read if it were scaled.

use std::io::Cursor;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use image::{DynamicImage, ImageError, ImageFormat, ImageReader};
use tap_base::text::count;
use tap_base::{Code, Error, Result};

/// Anthropic's API refuses a longer side in a request with many images, and a longer text of Base64 in any.
const MAX_SIDE: u32 = 2000;
const MAX_BASE64: usize = 5 << 20;

pub struct ImagePart {
    /// A PNG in Base64.
    pub data: String,
    /// Says how it differs from the screenshot, if it does.
    pub note: Option<String>,
}

/// Part `number`, counted from 1, of a PNG in Base64.
pub fn part_of(data: String, number: u32) -> Result<ImagePart> {
    let unreadable = |error: ImageError| {
        Error::new(Code::Limit, format!("cannot cut the screenshot into parts: {error}"))
            .hint("Scroll, and take it without `full`.")
    };
    let png = BASE64_STANDARD.decode(&data).unwrap_or_default();
    let reader = || ImageReader::with_format(Cursor::new(&png), ImageFormat::Png);
    // What an external runtime gives is its own affair: anything but a PNG is passed on as it is.
    let Ok((width, height)) = reader().into_dimensions() else { return Ok(ImagePart { data, note: None }) };
    // A part of a wider picture is a square, which is then scaled.
    let step = width.max(MAX_SIDE);
    let parts = height.div_ceil(step);
    if !(1..=parts).contains(&number) {
        return Err(Error::new(Code::Usage, format!("the screenshot has {}", count(parts as usize, "part")))
            .hint(format!("Give a `part` from 1 to {parts}.")));
    }
    if width.max(height) <= MAX_SIDE && data.len() <= MAX_BASE64 {
        return Ok(ImagePart { data, note: None });
    }
    let top = (number - 1) * step;
    let part = reader().decode().map_err(unreadable)?.crop_imm(0, top, width, step);
    let (data, shown_width) = encode_within_limits(&part).map_err(unreadable)?;
    let scaled = if shown_width < width { format!(", scaled to {shown_width} wide") } else { String::new() };
    let bottom = top + part.height();
    let note = format!(
        "part {number} of {parts}: pixels {top} to {bottom} of a picture {width} wide and {height} high{scaled}"
    );
    Ok(ImagePart { data, note: Some(note) })
}

/// Returns the PNG in Base64, and its width.
fn encode_within_limits(part: &DynamicImage) -> Result<(String, u32), ImageError> {
    let mut side = MAX_SIDE;
    loop {
        let fitted = if part.width().max(part.height()) > side { &part.thumbnail(side, side) } else { part };
        let mut png = Cursor::new(vec![]);
        fitted.write_to(&mut png, ImageFormat::Png)?;
        let data = BASE64_STANDARD.encode(png.get_ref());
        if data.len() <= MAX_BASE64 {
            return Ok((data, fitted.width()));
        }
        side = side * 2 / 3;
    }
}
