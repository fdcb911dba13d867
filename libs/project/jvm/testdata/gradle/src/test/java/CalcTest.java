import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;

class CalcTest {
    @Test
    void passes() {
        assertEquals(3, Calc.divide(6, 2));
    }

    @Test
    void differs() {
        assertEquals(4, Calc.divide(6, 2));
    }

    @Test
    void crashes() {
        Calc.divide(6, 0);
    }

    @Test
    @Disabled
    void skipped() {}
}
