import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/** Loads a level for each line of input. Modes: ok, leak, and native (a leak outside the heap). */
public class Levels {
    static final List<long[]> HISTORY = new ArrayList<>();

    static void remember() {
        HISTORY.add(new long[2000]); // leaks
    }

    public static void main(String[] arguments) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        var input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        while (input.readLine() != null) {
            List<int[]> actors = new ArrayList<>();
            for (int id = 0; id < 300; id++)
                actors.add(new int[20]);
            if (arguments[0].equals("leak"))
                remember();
            if (arguments[0].equals("native"))
                unsafe.setMemory(unsafe.allocateMemory(20000), 20000, (byte) 1);
            System.out.println("done");
        }
    }
}
