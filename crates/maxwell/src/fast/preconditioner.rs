//! M, as corrections one after another: by the band, by a resonator's own medium if there is one,
//! by the background, and by the band again. Each acts on the residual that the last one left.

use ringfield_compute::{Simd, Team};

use super::band::Band;
use super::green::{Factors, Green, Modes, Patches, Stack, Whole};
use super::marks::{At, FREE, Marks, RESONATOR, SUPPORT, Traits};
use super::stage::{Setting, Stage};
use crate::Complex;
use crate::background::Layers;
use crate::fields::Fields;
use crate::operator::Operator;
use crate::slab::Planes;

/// The loss, as a share of ε, in the medium that stands in for a resonator.
const RESONATOR_LOSS: f64 = 0.01;

/// All that does not change with the frequency, as long as its traits do not.
pub(super) struct Structure {
    pub(super) traits: Traits,
    marks: Marks,
    pub(super) support: Vec<At>,
    pub(super) source: Patches,
    pub(super) band: Band,

    pub(super) resonator: Option<Stage>,
    pub(super) background: Stage,
}

/// The stacks of the background and of any resonator.
fn stacks(operator: &Operator, layers: &Layers, traits: &Traits) -> (Stack, Option<Stack>) {
    let inside = traits.resonator.map(usize::from).map(|id| {
        let permittivity = operator.permittivities[id] * Complex::new(1.0, -RESONATOR_LOSS);
        Stack::uniform(operator, layers.axes[2], permittivity, operator.reluctances[id])
    });
    (Stack::background(operator, layers), inside)
}

impl Structure {
    /// `None` if the band's factors need more than `memory`. Collective.
    pub(super) fn new(
        team: &Team,
        operator: &Operator,
        layers: &Layers,
        traits: Traits,
        memory: f64,
    ) -> Option<Structure> {
        let (marks, planes) = (Marks::new(operator, layers, &traits), &operator.slab.planes);
        let support = marks.edges(planes.start as isize..planes.end as isize, SUPPORT);
        let (setting, (outside, inside)) = (
            Setting { team, operator, marks: &marks, support: &support },
            stacks(operator, layers, &traits),
        );
        Some(Structure {
            band: Band::new(setting, memory)?,
            source: Patches::new(operator, layers.axes, &support).0,
            resonator: inside.map(|stack| Stage::new(setting, layers.axes, &stack, RESONATOR)),
            background: Stage::new(setting, layers.axes, &outside, FREE),
            traits,
            marks,
            support,
        })
    }
}

/// M at one frequency. Its methods are collective.
pub(super) struct Preconditioner<'a> {
    team: &'a Team,
    operator: &'a Operator<'a>,
    pub(super) structure: &'a mut Structure,
    whole: &'a mut (Whole, Factors),
    along_b: &'a Modes,
    outside: Green<'a>,
    inside: Option<Green<'a>>,
}

impl<'a> Preconditioner<'a> {
    pub(super) fn new(
        team: &'a Team,
        operator: &'a Operator<'a>,
        (layers, modes): (&Layers, &'a [Modes; 2]),
        structure: &'a mut Structure,
        whole: &'a mut (Whole, Factors),
        simd: Simd,
    ) -> Preconditioner<'a> {
        let (outside, inside) = stacks(operator, layers, &structure.traits);
        let setting =
            Setting { team, operator, marks: &structure.marks, support: &structure.support };
        structure.band.tune(setting);
        structure.background.tune(setting, &outside);
        structure
            .resonator
            .iter_mut()
            .zip(&inside)
            .for_each(|(stage, stack)| stage.tune(setting, stack));
        let green = |stack: &Stack| Green::new(operator, modes, stack, simd);
        Preconditioner {
            team,
            operator,
            structure,
            whole,
            along_b: &modes[1],
            outside: green(&outside),
            inside: inside.as_ref().map(green),
        }
    }

    /// Replaces a residual r on the support by r − A M r, and adds M r to `field` if there is one.
    pub(super) fn apply(&mut self, residual: &mut [Complex], mut field: Option<&mut Planes>) {
        let Preconditioner { team, operator, along_b, .. } = *self;
        let Structure { marks, source, band, resonator, background, .. } = &mut *self.structure;
        let add = |field: &mut Option<&mut Planes>,
                   corrections: &mut dyn Iterator<Item = (At, Complex)>| {
            let Some(field) = field else { return };
            for (at, correction) in corrections.filter(|(at, _)| operator.slab.owns(at.slot()[0])) {
                operator.change(field, at.component(), at.slot(), |value| value + correction);
            }
        };
        band.apply(team, residual);
        add(&mut field, &mut band.correction());
        if let Some((stage, green)) = resonator.as_mut().zip(self.inside.as_ref()) {
            stage.apply(team, green, along_b, source, residual);
            let kept = stage.edges.iter().filter(|&&(at, _)| marks.has(at, RESONATOR));
            add(&mut field, &mut kept.map(|&(at, place)| (at, stage.field.values[place as usize])));
        }
        background.apply(team, &self.outside, along_b, source, residual);
        if let (Some(field), (whole, factors)) = (&mut field, &mut *self.whole) {
            self.outside.apply(team, factors, Some(&source.lines), &mut whole.lines);
            whole.add_to(operator, team, along_b, field);
        }
        band.apply(team, residual);
        add(&mut field, &mut band.correction());
    }

    /// Adds G r to x. Whatever r was, the new residual lies on the support.
    pub(super) fn confine(&mut self, Fields { x, r, .. }: &mut Fields) {
        let (whole, factors) = &mut *self.whole;
        whole.analyse(self.operator, self.along_b, r);
        self.outside.apply(self.team, factors, None, &mut whole.lines);
        whole.add_to(self.operator, self.team, self.along_b, x);
    }
}
