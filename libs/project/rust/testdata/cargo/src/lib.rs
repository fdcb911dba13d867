pub fn divide(a: i32, b: i32) -> i32 {
    a / b
}

#[test]
fn passes() {
    assert_eq!(divide(6, 2), 3);
}

#[test]
fn differs() {
    assert_eq!(divide(6, 2), 4);
}

#[test]
fn crashes() {
    divide(6, 0);
}

#[test]
#[ignore]
fn skipped() {}
