import ij.IJ;
import ij.ImagePlus;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * DumpStack DIR FILE... opens each file as ImageJ does, prints a line of its sizes and calibration, and
 * writes its values to DIR/0, DIR/1 ... as doubles, in the order time, depth, channel, row, column.
 */
public class DumpStack {
    public static void main(String[] args) throws Exception {
        for (int i = 1; i < args.length; i++) {
            ImagePlus image = IJ.openImage(args[i]);
            Calibration c = image.getCalibration();
            System.out.printf(Locale.ROOT, "%d %d %d %d %d %.3f %.3f %.3f %s %.3f %s%n",
                image.getWidth(), image.getHeight(), image.getNChannels(), image.getNSlices(), image.getNFrames(),
                c.pixelWidth, c.pixelHeight, c.pixelDepth, c.getUnit().replace('\u00b5', 'u'),
                c.frameInterval, c.getTimeUnit());
            Files.write(Path.of(args[0], String.valueOf(i - 1)), values(image));
        }
        System.exit(0);
    }

    static byte[] values(ImagePlus image) {
        int pixels = image.getWidth() * image.getHeight();
        ByteBuffer values = ByteBuffer.allocate(8 * pixels * image.getStackSize()).order(ByteOrder.LITTLE_ENDIAN);
        for (int t = 1; t <= image.getNFrames(); t++) {
            for (int z = 1; z <= image.getNSlices(); z++) {
                for (int c = 1; c <= image.getNChannels(); c++) {
                    ImageProcessor plane = image.getStack().getProcessor(image.getStackIndex(c, z, t));
                    for (int i = 0; i < pixels; i++) {
                        values.putDouble(image.getCalibration().getCValue((double) plane.getf(i)));
                    }
                }
            }
        }
        return values.array();
    }
}
