//! A kernel of many small dishes, of which `bias` picks one.
//!
//! Checks are what is slow to compile, and all the dishes share one. So a menu tries far more
//! constructs in the same time, each with little around it to blur its bounds.

use super::writer::{Function, Scope, Writer};

pub const DISHES: usize = 60;

pub fn body(writer: &mut Writer) -> String {
    let mut text = "\n    int rounds = 0;\n    VARIABLES;\n".to_owned();
    text += "    long least = LONG_MAX, most = LONG_MIN;\n    In loaded = other[0];\n    switch (bias) {\n";
    for dish in 0..DISHES {
        writer.scope = Scope::default();
        writer.scope.function = Function::Kernel;
        writer.scope.exits.push("goto stop;".to_owned());
        text += &format!("    case {dish}: {{ {} ", writer.declare("sweep"));
        let (declaration, course) = match dish % 12 {
            4 if dish % 24 == 4 => ("sweep", "TOUCH(convert_long$rounding($real));"),
            4 => ("sweep", "$T $N = $k; size_t $P = (size_t)&$N; *($T *)$P = $atom; TOUCH($N);"),
            0..=3 => ("sweep", "TOUCH($compound);"),
            5 => ("sweep", "if ($test) TOUCH($index);"),
            6 | 7 => ("sweep", "$control"),
            8 => ("sweep", "$drift"),
            9 => ("declaration", "$action $change TOUCH($place);"),
            10 => ("declaration", "$action TOUCH($place);"),
            _ => ("sweep", "$statement if ($test) $exit BARRIER;"),
        };
        text += &writer.declare(declaration);
        text += &writer.write(&format!(" {course} break; }}\n"));
    }
    text + "    }\n    stop: TOUCH_EXTREMES;\n}\n"
}
