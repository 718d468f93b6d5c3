import java.io.BufferedReader;
import java.io.InputStreamReader;

public class Trees {
    record Node(String name, Node[] children) {}

    static Node tree(int depth) {
        return new Node("node" + depth,
                        depth > 0 ? new Node[] { tree(depth - 1), tree(depth - 1) } : new Node[0]);
    }

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in));
        var level = new Node[15];
        while (input.readLine() != null) {
            for (int i = 0; i < 500; i++)
                level[i % level.length] = tree(10);
            var cpu = ProcessHandle.current().info().totalCpuDuration().orElseThrow();
            System.out.println("done " + cpu.toMillis() / 1e3);
        }
    }
}
