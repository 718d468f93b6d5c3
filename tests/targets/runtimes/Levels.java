import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import org.apache.tomcat.util.buf.ByteChunk;

/**
 * Loads a level for each line of input, and says how many MiB its heap has. Modes: ok, leak, native
 * (a leak outside the heap), classes (a leak of those), cache (Tomcat's fills), shared (a leak of
 * the strings in that cache), and burst (a leak after one load that allocates far faster).
 */
public class Levels {
    interface Limits {
        int FEWEST = 1, MOST = 2000;
    }

    static class Journal {
        int version;
        final List<Object> history = new ArrayList<>();
    }

    /** Its fields are numbered after those of its interface and its superclass. */
    static class Game extends Journal implements Limits {
        final Object watcher = new java.lang.ref.WeakReference<>(history);
    }

    static final Game GAME = new Game();
    static volatile Object scratch;

    static void remember() {
        GAME.history.add(new long[Limits.MOST]); // leaks
    }

    static String decode(int number) {
        byte[] text = "%0100d".formatted(number).getBytes();
        var chunk = new ByteChunk();
        chunk.setBytes(text, 0, text.length);
        return chunk.toString();
    }

    public static void main(String[] arguments) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        var input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        byte[] large = Levels.class.getResourceAsStream("Large.class").readAllBytes();
        int decoded = 0, loads = 0;
        while (input.readLine() != null) {
            int arrays = arguments[0].equals("burst") ? ++loads == 5 ? 200000 : 20 : 0;
            for (int i = 0; i < arrays; i++)
                scratch = new byte[30000];
            List<int[]> actors = new ArrayList<>();
            for (int id = 0; id < 300; id++)
                actors.add(new int[20]);
            if (arguments[0].matches("leak|burst"))
                remember();
            if (arguments[0].equals("native"))
                unsafe.setMemory(unsafe.allocateMemory(20000), 20000, (byte) 1);
            if (arguments[0].equals("classes"))
                GAME.history.add(MethodHandles.lookup().defineHiddenClass(large, false));
            for (int i = 0; i < 30 && arguments[0].matches("cache|shared"); i++) {
                String text = decode(decoded++);
                if (arguments[0].equals("shared"))
                    GAME.history.add(text);
            }
            System.out.println("done " + (Runtime.getRuntime().totalMemory() >> 20));
        }
    }
}
