import ij.CompositeImage;
import ij.IJ;
import ij.ImagePlus;
import ij.measure.Calibration;
import ij.process.LUT;
import java.net.URLEncoder;
import java.util.StringJoiner;

/** DescribeStack FILE... prints, as a URL query, what ImageJ shows for the last pixel of each file's last planes. */
public class DescribeStack {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            ImagePlus image = IJ.openImage(file);
            Calibration c = image.getCalibration();
            int x = image.getWidth() - 1, y = image.getHeight() - 1, z = image.getNSlices() - 1;
            StringJoiner facts = new StringJoiner("&");
            add(facts, "shape", image.getNFrames(), image.getNChannels(), z + 1, y + 1, x + 1);
            add(facts, "position", c.getZ(z), c.getY(y), c.getX(x));
            add(facts, "unit", c.getValueUnit());
            for (int channel = 1; channel <= image.getNChannels(); channel++) {
                int plane = image.getStackIndex(channel, z + 1, image.getNFrames());
                add(facts, "names", image.getStack().getSliceLabel(plane));
                if (image.getType() == ImagePlus.COLOR_RGB) {
                    int pixel = image.getStack().getProcessor(plane).get(x, y);
                    add(facts, "rgb", pixel >> 16 & 255, pixel >> 8 & 255, pixel & 255);
                } else {
                    add(facts, "values", c.getCValue((double) image.getStack().getProcessor(plane).getf(x, y)));
                }
                if (image.isComposite()) {
                    LUT table = ((CompositeImage) image).getChannelLut(channel);
                    add(facts, "colours", String.format("%06X", table.getRGB(255) & 0xffffff));
                    add(facts, "ranges", c.getCValue(table.min), c.getCValue(table.max));
                } else {
                    add(facts, "ranges", c.getCValue(image.getDisplayRangeMin()), c.getCValue(image.getDisplayRangeMax()));
                }
            }
            System.out.println(facts);
        }
        System.exit(0);
    }

    static void add(StringJoiner facts, String name, Object... values) throws Exception {
        for (Object value : values) {
            facts.add(name + "=" + URLEncoder.encode(String.valueOf(value), "UTF-8"));
        }
    }
}
