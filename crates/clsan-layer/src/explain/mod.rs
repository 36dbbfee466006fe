//! Turns a fault from the device's log into a finding in the user's terms.

mod causes;
mod divergence;
mod race;
mod range;
mod unset;

use clsan_instrument::{Binding, Check, CheckKind, Detail, Element, Fault, ObjectKind, Target};
use clsan_lang::{Image, Space, Span};
use clsan_report::terminal::counted;
use clsan_report::{Access, Finding, Kind, Mode, Related, Severity, WorkItem};

use crate::build::BuiltTwin;
use crate::launch::Record;
use crate::occasion;
use crate::session::{settings, unchecked};

/// The object that an access was held against, in one launch.
struct Subject {
    name: String,
    /// How a sentence names it.
    title: String,
    space: Space,
    size: Option<u64>,
    binding: Option<Binding>,
    argument: Option<usize>,
    declared: Option<Span>,
    is_freed: bool,
}

fn subject(built: &BuiltTwin, record: &Record, target: Target) -> Option<Subject> {
    let object = match target {
        Target::None => return None,
        Target::Object(index) => built.twin.objects.get(index)?,
        Target::Allocation(index) => {
            let allocation = record.allocations.as_ref()?.get(index)?;
            return Some(Subject {
                name: "SVM allocation".into(),
                title: "an SVM allocation".into(),
                space: Space::Global,
                size: Some(allocation.size),
                binding: None,
                argument: None,
                declared: None,
                is_freed: allocation.flags.is_freed,
            });
        }
    };
    let argument = if let ObjectKind::Argument(index) = object.kind { Some(index) } else { None };
    let binding = argument.and_then(|index| record.bindings.get(index)).copied();
    let (size, is_freed) = match binding {
        Some(Binding::Memory { size, flags, .. }) => (Some(size), flags.is_freed),
        Some(Binding::Null) => (Some(0), false),
        _ => (object.size, false),
    };
    Some(Subject {
        name: object.name.clone(),
        title: format!(
            "{}`{}`",
            if object.kind == ObjectKind::Member { "the member " } else { "" },
            object.name
        ),
        space: object.space,
        size,
        binding,
        argument,
        declared: (object.kind == ObjectKind::Variable).then_some(object.declared),
        is_freed,
    })
}

/// "8 ints (32 bytes)"
fn capacity(size: u64, element: Option<&Element>) -> String {
    let bytes = counted(size, "byte", "bytes");
    match element {
        Some(Element { name, size: each })
            if name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) =>
        {
            format!("{} ({bytes})", counted(size / each, name, &format!("{name}s")))
        }
        Some(Element { name, size: each }) => {
            format!("{} of `{name}` ({bytes})", counted(size / each, "element", "elements"))
        }
        None => bytes,
    }
}

/// "index 8", counted from the start of the object, or "bytes 21 to 24" where that is plainer.
fn position(check: &Check, offset: i64) -> String {
    let size = check.size.unwrap_or(1) as i64;
    match check.element.as_ref().map(|element| element.size as i64) {
        Some(each)
            if size <= each
                && offset.rem_euclid(each) + size <= each
                && (size < each || offset % each == 0) =>
        {
            format!("index {}", offset.div_euclid(each))
        }
        Some(each) if offset % each == 0 && size % each == 0 => {
            format!("indices {} to {}", offset / each, offset / each + size / each - 1)
        }
        _ => format!("bytes {offset} to {}", offset.saturating_add(size - 1)),
    }
}

/// One fault, and all that is known around it.
struct Scene<'a> {
    built: &'a BuiltTwin,
    record: &'a Record,
    fault: &'a Fault,
    check: &'a Check,
    subject: Option<Subject>,
}

/// The findings of one log. `records` are its launches.
pub fn findings(built: &BuiltTwin, records: &[Record], faults: &[Fault]) -> Vec<Finding> {
    let scenes = faults
        .iter()
        .filter_map(|fault| Scene::new(built, records.get(fault.launch as usize)?, fault));
    let all = scenes.filter_map(|scene| scene.finding().map(|finding| (scene, finding)));
    let with_host = |(Scene { record, fault, subject, .. }, finding)| {
        occasion::add_to(finding, built, record, fault, subject.and_then(|it| it.argument))
    };
    causes::without_consequences(all.collect()).into_iter().map(with_host).collect()
}

impl<'a> Scene<'a> {
    fn new(built: &'a BuiltTwin, record: &'a Record, fault: &'a Fault) -> Option<Self> {
        let check = built.twin.checks.get(fault.check)?;
        let scene = Self { built, record, fault, check, subject: None };
        let known = scene.origin().unwrap_or(check).object.map(Target::Object);
        let target = match fault.detail.map(|detail| detail.target) {
            Some(Target::None) if scene.origin().is_some() => known,
            // Without details, the object that the source tells is not the member that was overrun.
            None if check.kind == CheckKind::OutsideMember => None,
            target => target.or(known),
        };
        Some(Self { subject: target.and_then(|target| subject(built, record, target)), ..scene })
    }

    fn work_item(&self) -> WorkItem {
        let item = self.fault.work_item;
        WorkItem { global: item.global, local: item.local, group: item.group }
    }

    fn title(&self) -> &str {
        self.subject.as_ref().map_or("this memory", |subject| &subject.title)
    }

    fn space(&self) -> Space {
        self.subject
            .as_ref()
            .map_or(self.origin().unwrap_or(self.check).space, |subject| subject.space)
    }

    /// In the subject, if the log tells.
    fn offset(&self) -> Option<i64> {
        self.fault.detail.filter(|detail| detail.target != Target::None).map(|detail| detail.offset)
    }

    fn access(&self, check: &Check) -> Access {
        Access {
            mode: mode_of(check).0,
            space: self.space().name().into(),
            object: self.subject.as_ref().map(|subject| subject.name.clone()),
            offset: self.offset(),
            size: check.size,
            object_size: self.subject.as_ref().and_then(|subject| subject.size),
        }
    }

    fn finding(&self) -> Option<Finding> {
        let Self { built, record, fault, check, .. } = *self;
        let subject = self.subject.as_ref();
        let mut finding = match check.kind {
            CheckKind::UnknownPointer => {
                unchecked("this pointer leads to memory that clsan did not see allocated")
            }
            CheckKind::LoopCutShort => Finding {
                notes: vec!["a bad load gives zero, so the loop might never have ended".into()],
                ..unchecked(
                    "this loop was cut short after a fault, and its later rounds were not checked",
                )
            },
            CheckKind::Missed(_) | CheckKind::Disputed(_) | CheckKind::NotAwaited => {
                match divergence::finding(check.kind, fault.detail)? {
                    finding if settings().checks_divergence => finding,
                    _ if built.twin.has_shadows() => {
                        masked("part of a group misses this", "divergence")
                    }
                    _ => return None,
                }
            }
            CheckKind::Race { .. } => self.race(),
            CheckKind::PossibleRace => self.possible_race(),
            CheckKind::UnknownEvent => unchecked(
                "clsan cannot tell which async copies this waits for, so the race check takes all as done",
            ),
            CheckKind::UnsetUsed | CheckKind::UnsetPublished => self.unset(),
            CheckKind::Declared => return None,
            CheckKind::NoLocalShadow { is_cells } => unchecked(format!(
                "the {} check was dropped for the `__local` memory of {}: its shadow does not fit the device",
                if is_cells { "race" } else { "uninit" },
                match fault.detail.map(|detail| detail.offset) {
                    Some(groups @ 1..) => format!("all but the first {groups} work-groups"),
                    _ => "the work-groups".into(),
                }
            )),
            _ if !settings().checks_bounds => masked("this access is faulty", "bounds"),
            CheckKind::OutsideImage(image) => outside_image(check, image, subject, fault.detail),
            _ => bad_access(check, subject, fault.detail),
        };
        if let Some(Subject { title, argument, declared, space, .. }) = subject {
            finding.history.subject = argument.map(|index| format!("{title} is argument {index}"));
            let message = format!("{title} is declared here, in {} memory", space.name());
            // Whatever is related to a race may be taken for its other access.
            let declared = declared.filter(|_| finding.kind != Kind::DataRace);
            finding
                .related
                .extend(declared.map(|span| Related::new(built.parsed.locate(span), message)));
        }
        Some(Finding {
            kernel: Some(built.twin.entries[record.entry].name.clone()),
            location: finding.location.or_else(|| Some(built.parsed.locate(check.span))),
            count: fault.count,
            launch: Some(record.number),
            work_item: finding.work_item.or(Some(self.work_item())),
            range: self.range(),
            // Of each racing pair, the log knows only the one that noticed.
            extent: self.extent().filter(|_| finding.kind != Kind::DataRace),
            ..finding
        })
    }
}

/// A fault that a check which is off would have reported.
fn masked(fault: &str, check: &str) -> Finding {
    Finding {
        help: Some(format!("add `{check}` to `--checks` to learn more")),
        ..unchecked(format!("{fault}, which may hide what follows from other checks"))
    }
}

fn mode_of(check: &Check) -> (Mode, &'static str) {
    match check.mode.writes() && check.kind != CheckKind::ReadOfWriteOnly {
        true => (Mode::Write, "write"),
        false => (Mode::Read, "read"),
    }
}

fn bad_access(check: &Check, subject: Option<&Subject>, detail: Option<Detail>) -> Finding {
    let ((mode, verb), offset) = (mode_of(check), detail.map(|detail| detail.offset));
    let access = check
        .size
        .map_or(verb.to_owned(), |size| format!("{verb} of {}", counted(size, "byte", "bytes")));
    let title = subject.map_or("its object", |subject| &subject.title);
    let (place, size) =
        (offset.map(|offset| position(check, offset)), subject.and_then(|subject| subject.size));
    let holds =
        size.map(|size| format!("{title} holds {}", capacity(size, check.element.as_ref())));
    let has_no_object = detail.is_some_and(|detail| detail.target == Target::None);
    let (kind, message, label) = match check.kind {
        CheckKind::Misaligned { alignment } => {
            let label = offset.map(|offset| {
                format!("at byte {offset}, where the address is not a multiple of {alignment}")
            });
            (Kind::Misaligned, format!("misaligned {access} in {title}"), label)
        }
        CheckKind::ReadOfWriteOnly => (
            Kind::AccessViolation,
            format!("{access} from {title}, which was created write-only"),
            place,
        ),
        CheckKind::WriteOfReadOnly => (
            Kind::AccessViolation,
            format!("{access} to {title}, which was created read-only"),
            place,
        ),
        _ if subject.is_some_and(|subject| subject.binding == Some(Binding::Null)) => {
            (Kind::NullPointer, format!("{access} through {title}, which is NULL"), place)
        }
        _ if subject.is_some_and(|subject| subject.is_freed) => (
            Kind::UseAfterRelease,
            format!("{access} in {title}, which was freed before the launch"),
            place,
        ),
        _ if has_no_object
            && crate::session::settings().hardens
            && offset.is_some_and(|address| !(0..4096).contains(&address)) =>
        {
            (Kind::OutOfBounds, format!("{access} outside all that the kernel was given"), None)
        }
        _ if has_no_object => {
            (Kind::NullPointer, format!("{access} through a null pointer"), place)
        }
        _ => {
            let side = match offset {
                Some(..0) => "before the start of",
                Some(0..) => "past the end of",
                None => "outside",
            };
            let label = match (place, holds) {
                (Some(place), Some(holds)) => Some(format!("{place}, but {holds}")),
                (place, holds) => place.or(holds),
            };
            (Kind::OutOfBounds, format!("{access} {side} {title}"), label)
        }
    };
    let severity =
        if check.kind == CheckKind::OutsideMember { Severity::Warning } else { Severity::Error };
    let space = subject
        .map(|subject| subject.space)
        .filter(|&space| space != Space::Unqualified)
        .unwrap_or(check.space);
    let object = subject.map(|subject| subject.name.clone());
    Finding {
        label,
        access: Some(Access {
            mode,
            space: space.name().into(),
            object,
            offset,
            size: check.size,
            object_size: size,
        }),
        ..Finding::new(kind, severity, message)
    }
}

fn outside_image(
    check: &Check,
    image: Image,
    subject: Option<&Subject>,
    detail: Option<Detail>,
) -> Finding {
    let ((mode, verb), dimensions) = (mode_of(check), usize::from(image.dimensions()));
    let title = subject.map_or(String::new(), |subject| format!(" {}", subject.title));
    let at = detail.map(|detail| detail.coordinates(dimensions + usize::from(image.is_array())));
    let label = match (at, subject.and_then(|subject| subject.binding)) {
        (Some(at), Some(Binding::Image(sizes))) => {
            let at: Vec<_> = at.iter().map(i64::to_string).collect();
            let extent: Vec<_> = sizes[..dimensions].iter().map(u64::to_string).collect();
            let layers = if image.is_array() {
                format!(" with {}", counted(sizes[3], "layer", "layers"))
            } else {
                String::new()
            };
            Some(format!(
                "coordinate ({}), but{title} is {}{layers}",
                at.join(", "),
                extent.join(" x ")
            ))
        }
        _ => None,
    };
    let object = subject.map(|subject| subject.name.clone());
    Finding {
        label,
        access: Some(Access {
            mode,
            space: "image".into(),
            object,
            offset: None,
            size: None,
            object_size: None,
        }),
        ..Finding::new(
            Kind::OutOfBounds,
            Severity::Error,
            format!("{verb} outside the image{title}"),
        )
    }
}
