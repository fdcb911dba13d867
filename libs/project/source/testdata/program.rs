//! A program to mark and to break.
#![deny(warnings, rust_2018_idioms)]
#![forbid(unsafe_code)]

fn multiply(a: i64, b: i64) -> i64 { a * b }

#[derive(Debug)]
struct Point { x: u8 }

mod signs {
    pub fn of<'a>(n: i32) -> Result<&'a str, String> {
        if n > 1000 {
            return Err(format!("{n} is too large"));
        }
        if n > 0 {
            Ok("positive")
        } else if n < 0 { // unrun
            Ok(r#"nega"tive"#) // unrun
        } else {
            Ok("zero") // unrun
        }
    }
}

fn name(point: Point) -> Option<String> {
    match point {
        Point { x: 0 } => None, // unrun
        Point { x } => Some(x.to_string() + &'}'.to_string()),
    }
}

fn main() {
    let square = |n: u32| n * n;
    #[cfg(any())] // unrun
    println!("compiled out"); // unrun
    let size = if square(2) > 3 {
        "large"
    } else {
        "small" // unrun
    };
    println!("{} {:?} {:?} {}", multiply(3, 4), signs::of(1), name(Point { x: 1 }), size);
    println!("line {}", line!());
}
