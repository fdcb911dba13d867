class Calc {
    static int divide(int a, int b) {
        return a / b;
    }
}
