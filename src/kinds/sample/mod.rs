//! The job that samples shapes in one image.

mod outputs;
mod run;

pub(super) use outputs::outputs;
pub(super) use run::run;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::formats::{self, Source, StackOptions};
use crate::runtime::{Code, Draft, InputFile, Intake, Kind, OpenImages, ProblemDetails, Result};
use crate::sample::{self, Constraint, Evidence, Neighbors, Settings};

const MOST_PIXELS: u64 = 25_000_000;
const BYTES_A_PIXEL: u64 = 256;

/// Progress counts percent.
const STEPS: u64 = 100;

#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct SampleForm {
    /// A grey or color image. Send this or `probability`.
    pub image: Option<InputFile>,
    /// P(foreground) from any classifier: floats from 0 to 1, or integers over their full range.
    pub probability: Option<InputFile>,
    /// A rough starting shape, in which anything but 0 is foreground.
    pub template: Option<InputFile>,
    /// Pixels that stay fixed: 1 on the object, 2 on the background, and 0 elsewhere.
    pub scribbles: Option<InputFile>,
    #[serde(flatten)]
    pub options: SampleOptions,
    #[serde(flatten)]
    pub reading: StackOptions,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(default)]
pub struct SampleOptions {
    /// What every sample has in common with the starting shape.
    #[arg(long, value_enum, default_value_t)]
    pub topology: Constraint,
    /// The cost of one pixel of outline, in nats.
    #[schema(minimum = 0, maximum = 40)]
    #[arg(long, default_value_t = Settings::default().smoothness, value_name = "NATS")]
    pub smoothness: f64,
    /// The neighbors that an outline's length is counted over: 4 or 8.
    #[schema(minimum = 4, maximum = 8, multiple_of = 4)]
    #[arg(long, default_value_t = 8, value_name = "4|8")]
    pub neighbors: u8,
    /// The Monte Carlo standard error to reach at the worst pixel.
    #[schema(minimum = 0.001, maximum = 0.5)]
    #[arg(long, default_value_t = Settings::default().tolerance, value_name = "ERROR")]
    pub tolerance: f64,
    /// When to stop without converging.
    #[schema(minimum = 0.01, maximum = 3600)]
    #[arg(long, default_value_t = Settings::default().max_seconds, value_name = "SECONDS")]
    pub max_seconds: f64,
    /// The same inputs and seed give the same results.
    #[arg(long, default_value_t = Settings::default().seed)]
    pub seed: u64,
}

impl Default for SampleOptions {
    fn default() -> Self {
        let Settings { topology, smoothness, tolerance, max_seconds, seed, .. } =
            Settings::default();
        Self { topology, smoothness, neighbors: 8, tolerance, max_seconds, seed }
    }
}

impl SampleOptions {
    fn settings(self) -> Result<Settings> {
        let Self { topology, smoothness, neighbors, tolerance, max_seconds, seed } = self;
        for (field, value, range) in [
            ("smoothness", smoothness, Settings::SMOOTHNESS),
            ("tolerance", tolerance, Settings::TOLERANCE),
            ("max_seconds", max_seconds, Settings::MAX_SECONDS),
        ] {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                let detail = format!("`{field}` must be from {least} up to {most}, not {value}.");
                return Err(ProblemDetails::invalid(field, detail));
            }
        }
        let neighbors = match neighbors {
            4 => Neighbors::Four,
            8 => Neighbors::Eight,
            other => {
                let detail = format!("`neighbors` must be 4 or 8, not {other}.");
                return Err(ProblemDetails::invalid("neighbors", detail));
            }
        };
        Ok(Settings { topology, smoothness, neighbors, tolerance, max_seconds, seed })
    }
}

#[derive(Serialize, Deserialize)]
struct SamplePlan {
    options: SampleOptions,
    /// The job's image is a probability map.
    probability: bool,
    template: Option<InputFile>,
    scribbles: Option<InputFile>,
}

impl SamplePlan {
    fn field(&self) -> &'static str {
        if self.probability { "probability" } else { "image" }
    }

    /// Decodes the inputs: once at the request, to refuse what is wrong, and again to run.
    fn read(
        &self,
        image: &OpenImages,
        source: impl Fn(&InputFile) -> Result<Source>,
    ) -> Result<sample::Problem> {
        let blame = |field: &'static str| move |error| ProblemDetails::from(error).in_field(field);
        let evidence = if self.probability {
            image.probability(0).map(Evidence::Probability)
        } else {
            image.image(0).map(Evidence::Image)
        };
        let mut problem = sample::Problem::new(evidence.map_err(blame(self.field()))?);
        if let Some(file) = &self.template {
            let shape = formats::read_shape(&source(file)?, image.frame());
            problem.template = Some(shape.map_err(blame("template"))?);
        }
        if let Some(file) = &self.scribbles {
            let marks = formats::read_scribbles(&source(file)?, image.frame());
            let fixed = |mark: u8| (mark > 0).then_some(mark == 1);
            problem.scribbles = Some(marks.map_err(blame("scribbles"))?.mapv(fixed));
        }
        Ok(problem)
    }
}

pub fn prepare(form: SampleForm, intake: &Intake) -> Result<Draft> {
    let SampleForm { image, probability, template, scribbles, options, reading } = form;
    let settings = options.settings()?;
    let plan = SamplePlan { options, probability: probability.is_some(), template, scribbles };
    let file = match (image, probability) {
        (Some(file), None) | (None, Some(file)) => file,
        (None, None) => {
            let detail =
                "There is nothing to sample. Add `-F image=@FILE` or `-F probability=@FILE`.";
            return Err(Code::MissingField.because(detail).in_field("image"));
        }
        (Some(_), Some(_)) => {
            return Err(ProblemDetails::invalid(
                "probability",
                "Send `image` or `probability`, not both.",
            ));
        }
    };
    let image = intake.image(plan.field(), file, reading)?;
    let grid = image.grid();
    if grid.pixels() > MOST_PIXELS {
        let detail = format!(
            "The image is {} x {}, and the sampler takes up to {} megapixels. Use `crop`, or reduce it.",
            grid.width,
            grid.height,
            MOST_PIXELS / 1_000_000
        );
        return Err(Code::TooLarge.because(detail).in_field(plan.field()));
    }
    let problem = plan.read(&image, |file| intake.source(file))?;

    let mut draft = Draft::new(Kind::Sample, grid, &options, &plan)?;
    draft.show(plan.field(), &image)?;
    describe_hints(&mut draft, &plan, &problem)?;
    draft.steps = STEPS;
    draft.memory += (BYTES_A_PIXEL - 64) * grid.pixels();
    // A small image can take long too, if it is asked for precision or given time.
    let usual = Settings::default();
    let effort =
        (usual.tolerance / settings.tolerance).powi(2) * settings.max_seconds / usual.max_seconds;
    draft.cost = (32.0 * grid.pixels() as f64 * effort.max(1.0)) as u64;
    Ok(draft)
}

/// Says how the template and the scribbles were read, and what is odd about them.
fn describe_hints(draft: &mut Draft, plan: &SamplePlan, problem: &sample::Problem) -> Result<()> {
    if let Some((file, shape)) = plan.template.as_ref().zip(problem.template.as_ref()) {
        let foreground = shape.iter().filter(|&&inside| inside).count();
        let warning = match foreground {
            0 => Some("The template is 0 everywhere, so the starting shape is empty."),
            all if all == shape.len() => {
                Some("The template is 0 nowhere, so the starting shape is the whole image.")
            }
            _ => None,
        };
        let reading = json!({"file": file.name, "foreground_pixels": foreground});
        draft.report("template", &reading, warning.map(String::from).as_slice())?;
    }
    if let Some((file, marks)) = plan.scribbles.as_ref().zip(problem.scribbles.as_ref()) {
        let [background, object] =
            [false, true].map(|label| marks.iter().filter(|&&mark| mark == Some(label)).count());
        let warning = (background + object == 0).then_some("The scribbles mark no pixel.");
        let reading =
            json!({"file": file.name, "object_pixels": object, "background_pixels": background});
        draft.report("scribbles", &reading, warning.map(String::from).as_slice())?;
    }
    Ok(())
}
