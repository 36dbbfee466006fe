//! Finds a form of a twin that the driver's compiler survives and gets right.

use clsan_cl::Owned;
use clsan_instrument::{Entry, Grouping, Twin, with_kernel_attributes};
use clsan_lang::BuildOptions;
use clsan_report::session::trial::Shape;

use super::collectives::declarations_for_intel;
use super::submission::{Compiled, Submission};
use super::twin::TwinKey;
use crate::base::{Checked, Driver, Target, cache, unchecked};
use crate::source::{Recipe, driver_options};

/// How much the compiler may do to a twin.
#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Usual,
    /// Intel's CPU runtime runs the work-items one by one.
    Scalar,
    /// Likewise, and it emulates sub-groups, which its optimizer gets wrong around barriers.
    Unoptimized,
    /// PoCL neither optimizes nor inlines.
    Draft,
}

pub struct Compilation<'a> {
    pub target: Target,
    pub driver: Driver,
    pub recipe: &'a Recipe,
    pub twin: &'a Twin,
    pub key: &'a TwinKey,
    /// Of SPIR-V.
    pub is_translation: bool,
    /// Of the launch that the twin is first wanted for.
    pub shape: Option<Shape>,
}

/// Whether a unit's source or options let the optimizer change a float's bits.
fn leaves_results_to_optimizer((source, options): &(String, String)) -> bool {
    let is_loose = |option: &str| {
        option.contains("-math") || matches!(option, "-cl-denorms-are-zero" | "-cl-no-signed-zeros")
    };
    options.split_whitespace().any(is_loose) || source.contains("#pragma clang fp")
}

impl Compilation<'_> {
    pub fn run(&self) -> Checked<Owned> {
        let attempt = |treatment| Ok(self.submission(treatment)?.compile()?.program);
        if self.key.is_draft && self.gains_by_draft()? {
            return attempt(Treatment::Draft).or_else(|_| attempt(Treatment::Usual));
        }
        if self.driver != Driver::IntelCpu {
            return attempt(Treatment::Usual);
        }
        // Its vectorizer, in 2026.2, crashes on some twins, above all on those with marks.
        let vectorized =
            || self.if_sub_groups_are_whole(self.submission(Treatment::Usual)?.compile()?);
        let uses = |grouping| self.twin.entries.iter().any(|entry| entry.grouping >= grouping);
        if uses(Grouping::ActiveLanes) {
            // Emulated sub-groups always move together.
            vectorized()
        } else if uses(Grouping::SubGroups) {
            vectorized().or_else(|_| attempt(Treatment::Unoptimized))
        } else if self.twin.shadows.has_marks || self.twin.shadows.has_cells {
            attempt(Treatment::Scalar).or_else(|_| attempt(Treatment::Unoptimized))
        } else {
            vectorized().or_else(|_| attempt(Treatment::Scalar))
        }
    }

    fn gains_by_draft(&self) -> Checked<bool> {
        let usual = self.submission(Treatment::Usual)?;
        Ok(usual.may_start()
            && !usual.has_survived()
            && !usual.units.iter().any(leaves_results_to_optimizer))
    }

    /// Where Intel's CPU runtime gives up vectorizing, each work-item is a sub-group of its own. Only
    /// the build log tells.
    fn if_sub_groups_are_whole(&self, Compiled { program, log }: Compiled) -> Checked<Owned> {
        let is_split = |entry: &Entry| {
            entry.grouping >= Grouping::SubGroups
                && log.contains(&format!("\"{}\" was not vectorized", entry.name))
        };
        match self.twin.entries.iter().any(is_split) {
            true => {
                Err(unchecked("the driver would run the instrumented kernel with other sub-groups")
                    .into())
            }
            false => Ok(program),
        }
    }

    fn submission(&self, treatment: Treatment) -> Checked<Submission<'_>> {
        let Self { recipe, twin, key, .. } = self;
        let link_options = BuildOptions::parse(&recipe.link_options).unwrap_or_default();
        let limit = key.register_limit.map(|limit| format!(" -cl-nv-maxrregcount={limit}"));
        let quirks = if self.driver == Driver::Mesa { " -D__CLSAN_ON_MESA" } else { "" };
        let unoptimized = match treatment {
            Treatment::Usual | Treatment::Scalar => "",
            Treatment::Unoptimized => " -cl-opt-disable",
            Treatment::Draft => " -cl-opt-disable -D__CLSAN_DRAFT",
        };
        let size = key.sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})"));
        let scalar = matches!(treatment, Treatment::Scalar | Treatment::Unoptimized)
            .then(|| "vec_type_hint(float4)".to_owned());
        let attributes: Vec<_> = size.into_iter().chain(scalar).collect();
        let mut units = Vec::new();
        for (unit, source) in recipe.units.iter().zip(&twin.sources) {
            let mut own = unit.build_options()?;
            own.others
                .extend(link_options.others.iter().filter(|_| recipe.units.len() == 1).cloned());
            let options =
                driver_options(&own) + limit.as_deref().unwrap_or_default() + quirks + unoptimized;
            let needs_declarations = self.is_translation && self.driver == Driver::IntelCpu;
            let prelude =
                if needs_declarations { declarations_for_intel(source) } else { String::new() };
            units.push((prelude + &with_kernel_attributes(source, &attributes), options));
        }
        let link_options = driver_options(&link_options).trim_end_matches("-w").to_owned();
        let texts = units.iter().flat_map(|(source, options)| [source, options]);
        let key = cache::key(texts.chain([&link_options, &self.target.identity()]));
        let (target, driver, shape) = (self.target, self.driver, self.shape.as_ref());
        // Without optimization, PoCL 7 cannot link async copies or most sub-group functions.
        let (entries, must_start) = (&twin.entries, treatment == Treatment::Draft);
        Ok(Submission { target, driver, entries, shape, units, link_options, key, must_start })
    }
}
