//! Bodies as points for ParaView: VTK's XML poly data, and a collection that plays such files.

use std::fmt::Write;
use std::path::Path;

use bytemuck::cast_slice;
use ringfield_comm::Result;

use crate::binary::Pieces;
use crate::chunk::Chunk;
use crate::write::{Contents, Writer};
use crate::{Outcome, PendingFile};

/// Each array's name, type, components and bytes a component. The last makes the points visible.
const ARRAYS: [(&str, &str, u64, u64); 6] = [
    ("id", "UInt64", 1, 8),
    ("type", "UInt8", 1, 1),
    ("mass", "Float64", 1, 8),
    ("velocity", "Float64", 3, 8),
    ("position", "Float64", 3, 8),
    ("connectivity", "Int32", 1, 4),
];
/// Each array is preceded by its length.
const LENGTH_BYTES: u64 = 8;

struct PolyDataWriter {
    file: Pieces,
    cursors: [u64; ARRAYS.len()],
    written: i32,
}

/// VTK stores each text as the numbers of its bytes, and a 0.
fn text_array(name: &str, texts: &[String]) -> String {
    let mut bytes = String::new();
    for byte in texts.iter().flat_map(|text| text.bytes().chain([0])) {
        let _ = write!(bytes, "{} ", byte as i8);
    }
    let count = texts.len();
    format!(
        r#"<Array type="String" Name="{name}" NumberOfTuples="{count}" format="ascii">{bytes}</Array>"#
    )
}

pub(crate) fn create(path: &Path, contents: &Contents) -> Outcome<Box<dyn Writer>> {
    let Contents { time, metadata, .. } = contents;
    let count: u64 = contents.counts.iter().sum();
    let lengths = ARRAYS.map(|(_, _, components, width)| count * components * width);
    let offset = |array: usize| lengths[..array].iter().map(|n| LENGTH_BYTES + n).sum::<u64>();
    let [id, kind, mass, velocity, position, connectivity] = std::array::from_fn(|array| {
        let ((name, kind, components, _), offset) = (ARRAYS[array], offset(array));
        format!(
            r#"<DataArray Name="{name}" type="{kind}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
        )
    });
    let units = metadata.units.map(|units| text_array("units", &[units.to_string()]));
    let names = (!metadata.names.is_empty()).then(|| text_array("name", &metadata.names));
    let (units, names, cells) =
        (units.unwrap_or_default(), names.unwrap_or_default(), count.min(1));
    let head = format!(
        r#"<?xml version="1.0"?>
<VTKFile type="PolyData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<PolyData>
<FieldData><DataArray Name="TimeValue" type="Float64" NumberOfTuples="1" format="ascii">{time:?}</DataArray>{units}</FieldData>
<Piece NumberOfPoints="{count}" NumberOfVerts="{cells}">
<PointData Scalars="mass" Vectors="velocity">{id}{kind}{mass}{velocity}{names}</PointData>
<Points>{position}</Points>
<Verts>{connectivity}<DataArray Name="offsets" type="Int32" format="ascii">{count}</DataArray></Verts>
</Piece>
</PolyData>
<AppendedData encoding="raw">
_"#
    );
    let (mut file, mut start) = (Pieces::create(path)?, 0);
    file.write(&mut start, head.as_bytes())?;
    let mut cursors = std::array::from_fn(|array| start + offset(array));
    for (cursor, length) in cursors.iter_mut().zip(lengths) {
        file.write(cursor, &length.to_le_bytes())?;
    }
    file.write(&mut (start + offset(ARRAYS.len())), b"\n</AppendedData>\n</VTKFile>\n")?;
    Ok(Box::new(PolyDataWriter { file, cursors, written: 0 }))
}

impl Writer for PolyDataWriter {
    fn write(&mut self, chunk: &Chunk) -> Outcome {
        let points: Vec<i32> = (self.written..).take(chunk.ids.len()).collect();
        self.written += points.len() as i32;
        let arrays: [&[u8]; ARRAYS.len()] = [
            cast_slice(&chunk.ids),
            &chunk.kinds,
            cast_slice(&chunk.masses),
            cast_slice(&chunk.velocities),
            cast_slice(&chunk.positions),
            cast_slice(&points),
        ];
        let mut pieces = self.cursors.iter_mut().zip(arrays);
        Ok(pieces.try_for_each(|(cursor, bytes)| self.file.write(cursor, bytes))?)
    }
}

/// Writes a `.pvd` file that plays `frames`. Each is a time and a path from the file's folder.
pub fn write_collection(path: &Path, frames: &[(f64, String)]) -> Result<()> {
    let mut text = String::from(
        "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n",
    );
    for (time, file) in frames {
        let file = file.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        let _ = writeln!(text, r#"<DataSet timestep="{time:?}" file="{file}"/>"#);
    }
    PendingFile::write(path, (text + "</Collection>\n</VTKFile>\n").as_bytes())
}
