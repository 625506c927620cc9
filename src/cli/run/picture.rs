//! The options of `slotscope run` that draw a picture.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use driver::Compilation;
use driver::exec::invoke::Assignment;
use driver::exec::preview::{BuiltInTexture, MAX_SIZE, Preview, ProgramForm, Shape};
use rayon::prelude::*;
use view::preview::{Band, Image, Loss, PixelReport, Setup};

use crate::cli::{Error, files, output};

#[derive(clap::Args)]
#[command(next_help_heading = "Picture")]
#[group(skip)]
pub struct PictureOptions {
    /// Draw a picture, as the explorer's preview does; `-` is standard output
    #[arg(long, value_name = "OUT", group = "picture", conflicts_with = "after")]
    png: Option<PathBuf>,
    /// Print one pixel of that picture, and the line at which it loses precision
    #[arg(long, value_name = "X,Y", group = "picture", conflicts_with = "after", value_parser = parse_pixel)]
    pixel: Option<[u32; 2]>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", requires = "picture", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// What to draw on
    #[arg(long, requires = "picture", value_parser = Shape::ALL.map(Shape::name))]
    shape: Option<String>,
    /// Give a sampler a PNG file, or landscape, pixel-art, checker, noise or bumps
    #[arg(long, value_name = "NAME=IMAGE", requires = "picture", value_parser = parse_texture)]
    texture: Vec<(String, String)>,
    /// Draw what the fragment shader would give in fp32
    #[arg(long, requires = "png")]
    fp32: bool,
}

/// Bands of this many rows are drawn side by side.
const BAND_ROWS: u32 = 32;

fn pair(text: &str, separator: char) -> Option<[u32; 2]> {
    let (first, second) = text.split_once(separator)?;
    Some([first.parse().ok()?, second.parse().ok()?])
}

fn parse_pixel(text: &str) -> Result<[u32; 2], &'static str> {
    pair(text, ',').ok_or("write it as X,Y, counted from the bottom left")
}

pub fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let size = pair(text, 'x').filter(|size| size.iter().all(|it| (1..=MAX_SIZE).contains(it)));
    size.ok_or_else(|| format!("write it as 320x180, with 1 to {MAX_SIZE} pixels a side"))
}

fn parse_texture(text: &str) -> Result<(String, String), &'static str> {
    let (name, image) = text.split_once('=').ok_or("write it as NAME=IMAGE")?;
    Ok((name.to_owned(), image.to_owned()))
}

impl PictureOptions {
    pub fn is_wanted(&self) -> bool {
        self.png.is_some() || self.pixel.is_some()
    }

    /// Refuses to write the picture over a shader or a texture.
    pub fn protect_inputs(&self, shaders: &[PathBuf]) -> Result<(), Error> {
        let images =
            self.texture.iter().filter(|(_, image)| BuiltInTexture::from_name(image).is_none());
        let inputs =
            shaders.iter().map(PathBuf::as_path).chain(images.map(|(_, image)| Path::new(image)));
        self.png.as_ref().map_or(Ok(()), |png| files::protect_inputs(png, inputs))
    }

    pub fn draw(self, compilation: &Compilation, set: Vec<Assignment>) -> Result<(), Error> {
        let values = set.into_iter().map(|it| (it.name, it.values)).collect();
        let mut setup = Setup { size: self.size, shape: self.shape, values, ..Setup::default() };
        let mut images = BTreeMap::new();
        for (sampler, image) in self.texture {
            if BuiltInTexture::from_name(&image).is_none() {
                images.insert(sampler.clone(), read_png(Path::new(&image))?);
            }
            setup.textures.insert(sampler, image);
        }
        let preview = Preview::new(compilation, &setup, &images).map_err(Error::input)?;
        check_setup(&preview, &setup)?;
        let [width, height] = preview.size();
        if let Some(at) = self.pixel {
            if at[0] >= width || at[1] >= height {
                return Err(Error::input(format!(
                    "--pixel is outside the {width} x {height} picture"
                )));
            }
            return output::print(describe(&preview.report(
                at,
                preview.pixel_inputs(at).as_ref(),
                compilation,
            )));
        }
        let form = if self.fp32 { ProgramForm::Exact } else { ProgramForm::Machine };
        let band = |first_row| preview.shade(form, Band { stride: 1, first_row, rows: BAND_ROWS });
        let starts = Vec::from_iter((0..height).step_by(BAND_ROWS as usize));
        let bands: Result<Vec<_>, _> = starts.into_par_iter().map(band).collect();
        let (bands, undefined): (Vec<_>, Vec<u32>) =
            bands.map_err(Error::input)?.into_iter().unzip();
        let (bytes, undefined) = (bands.concat(), undefined.iter().sum::<u32>());
        if undefined > 0 {
            output::warn(&format!(
                "{undefined} pixels depend on a value that was never written, and are hatched"
            ));
        }
        let png = encode(&Image { size: [width, height], bytes });
        let png = png.map_err(|error| Error::input(format!("cannot make the PNG: {error}")))?;
        self.png.map_or(Ok(()), |path| files::write(&path, &png))
    }
}

fn check_setup(preview: &Preview, setup: &Setup) -> Result<(), Error> {
    let outline = preview.outline();
    if outline.is_scripted && *setup != Setup::default() {
        return Err(Error::input(
            "the [test] section sets this picture's size, values and textures",
        ));
    }
    let is_known = |name: &&String| outline.samplers.iter().any(|(known, _)| known == *name);
    if let Some(name) = setup.values.keys().find(is_known) {
        return Err(Error::input(format!("--set {name}: give a picture's sampler a --texture")));
    }
    match setup.textures.keys().find(|name| !is_known(name)) {
        Some(name) => {
            Err(Error::input(format!("--texture {name}: the program has no such sampler2D")))
        }
        None => Ok(()),
    }
}

fn describe(report: &PixelReport) -> String {
    let mut text = format!("colour = {}\n", report.machine);
    text.extend(report.exact.iter().map(|exact| format!("in fp32 = {exact}\n")));
    text.extend(report.loss.iter().map(describe_loss));
    text
}

pub fn describe_loss(loss: &Loss) -> String {
    let lead = |index| if index == 0 { "" } else { "together with " };
    let places = loss.places.iter().enumerate();
    let places =
        places.map(|(index, it)| format!("{}{}: {}\n", lead(index), it.place, it.expression));
    format!("{}{}\n{}\n", String::from_iter(places), loss.cause, loss.advice)
}

fn encode(image: &Image) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.size[0], image.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&image.bytes)?;
    writer.finish()?;
    Ok(file)
}

fn read_png(path: &Path) -> Result<Image, Error> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::input(format!("cannot read {} as a PNG: {cause}", files::name(path)))
    };
    let mut decoder = png::Decoder::new(Cursor::new(files::read_bytes(path)?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(|error| unreadable(&error))?;
    let size = [reader.info().width, reader.info().height];
    let length =
        if size.iter().all(|&it| it <= MAX_SIZE) { reader.output_buffer_size() } else { None };
    let too_large = || unreadable(&format_args!("it has more than {MAX_SIZE} pixels a side"));
    let mut samples = vec![0; length.ok_or_else(too_large)?];
    let frame = reader.next_frame(&mut samples).map_err(|error| unreadable(&error))?;
    let rgba = |texel: &[u8]| match *texel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [red, green, blue] => [red, green, blue, 255],
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => [texel[0], texel[0], texel[0], 255],
    };
    let texels = samples[..frame.buffer_size()].chunks_exact(frame.color_type.samples());
    Ok(Image { size: [frame.width, frame.height], bytes: texels.flat_map(rgba).collect() })
}
