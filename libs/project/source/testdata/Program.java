import java.util.List;
import java.util.function.IntUnaryOperator;

public class Program {
    static int multiply(int a, int b) { return a * b; }

    static final IntUnaryOperator SQUARE = n -> n * n;

    interface Named {
        default String name() { return "named"; }
    }

    record Point(int x) implements Named {
        Point() {
            this(1);
        }
    }

    static List<String> sign(int n) {
        if (n > 1000) throw new IllegalArgumentException("too large");
        if (n > 0) return List.of("positive");
        else if (n < 0) return List.of("negative"); // unrun
        return List.of(); // unrun
    }

    public static void main(String[] args) {
        String size = switch (args.length) {
            case 0 -> "none";
            default -> "some"; // unrun
        };
        Runnable print = () -> {
            System.out.println(multiply(3, 4) + " " + sign(1) + size + new Point().name() + SQUARE.applyAsInt(3));
        };
        print.run();
        System.out.println("line " + new Throwable().getStackTrace()[0].getLineNumber());
    }
}
