import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Scanner;

/** Builds a level for each line of input and keeps the last few. Arguments: objects in a level,
 *  levels kept, objects lost with each. */
public class Levels {
    static final Random random = new Random();

    static List<byte[]> actors(int count) {
        List<byte[]> made = new ArrayList<>();
        while (made.size() < count)
            made.add(new byte[10 + random.nextInt(900)]);
        return made;
    }

    public static void main(String[] args) {
        int objects = Integer.parseInt(args[0]), kept = Integer.parseInt(args[1]);
        ArrayDeque<Object> levels = new ArrayDeque<>();
        List<Object> lost = new ArrayList<>();
        for (Scanner input = new Scanner(System.in); input.hasNextLine(); input.nextLine()) {
            levels.add(actors(objects / 2 + random.nextInt(objects)));
            if (levels.size() > kept)
                levels.remove();
            lost.addAll(actors(Integer.parseInt(args[2])));
            System.out.println("done");
        }
    }
}
