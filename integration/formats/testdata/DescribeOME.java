import java.io.FileOutputStream;
import java.io.StringReader;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.StringJoiner;
import javax.xml.XMLConstants;
import javax.xml.transform.Source;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.SchemaFactory;
import javax.xml.validation.Validator;
import loci.common.DebugTools;
import loci.common.RandomAccessInputStream;
import loci.formats.ChannelSeparator;
import loci.formats.ImageReader;
import loci.formats.MetadataTools;
import loci.formats.meta.IMetadata;
import loci.formats.tiff.TiffParser;
import ome.units.quantity.Quantity;

/**
 * DescribeOME DIR FILE... checks each file's XML against OME's schema, and opens the file as Fiji and QuPath do. It
 * prints a line of what Bio-Formats knows as a URL query, and writes the pixels of file i at level n to DIR/i-n, in the
 * order time, channel, depth, row, column.
 */
public class DescribeOME {
    public static void main(String[] args) throws Exception {
        DebugTools.setRootLevel("ERROR");
        Validator validator = validator();
        ImageReader detector = new ImageReader();
        ChannelSeparator reader = new ChannelSeparator(detector);
        reader.setFlattenedResolutions(false);
        for (int i = 1; i < args.length; i++) {
            try (RandomAccessInputStream file = new RandomAccessInputStream(args[i])) {
                validator.validate(new StreamSource(new StringReader(new TiffParser(file).getComment())));
            }
            IMetadata known = MetadataTools.createOMEXMLMetadata();
            reader.setMetadataStore(known);
            reader.setId(args[i]);
            System.out.println(describe(detector, known));
            for (int level = 0; level < reader.getResolutionCount(); level++) {
                reader.setResolution(level);
                writePixels(reader, Path.of(args[0], (i - 1) + "-" + level));
            }
            reader.close();
        }
    }

    /** Both schemas come from the jar, and nothing is fetched. */
    static Validator validator() throws Exception {
        SchemaFactory factory = SchemaFactory.newDefaultInstance();
        factory.setProperty(XMLConstants.ACCESS_EXTERNAL_SCHEMA, "");
        String ome = resource("2016-06/ome.xsd").replace("schemaLocation=\"http://www.w3.org/2001/xml.xsd\"", "");
        Source[] schemas = {new StreamSource(new StringReader(resource("external/xml.xsd"))), new StreamSource(new StringReader(ome))};
        return factory.newSchema(schemas).newValidator();
    }

    static String resource(String name) throws Exception {
        return new String(ImageReader.class.getResourceAsStream("/released-schema/" + name).readAllBytes(), "UTF-8");
    }

    static StringJoiner describe(ImageReader reader, IMetadata known) throws Exception {
        StringJoiner facts = new StringJoiner("&");
        add(facts, "format", reader.getFormat());
        add(facts, "shape", reader.getSizeT(), reader.getSizeC(), reader.getSizeZ(), reader.getSizeY(), reader.getSizeX());
        add(facts, "samples", reader.getRGBChannelCount());
        add(facts, "levels", reader.getResolutionCount());
        add(facts, "steps", known.getPixelsTimeIncrement(0), known.getPixelsPhysicalSizeZ(0), known.getPixelsPhysicalSizeY(0),
            known.getPixelsPhysicalSizeX(0));
        for (int c = 0; c < known.getChannelCount(0); c++) {
            add(facts, "names", known.getChannelName(0, c));
            add(facts, "colours", known.getChannelColor(0, c) == null ? null : String.format("%06X", known.getChannelColor(0, c).getValue() >>> 8));
        }
        int last = known.getPlaneCount(0) - 1;
        if (last >= 0) {
            add(facts, "last", known.getPlaneDeltaT(0, last), known.getPlanePositionZ(0, last), known.getPlanePositionY(0, last),
                known.getPlanePositionX(0, last));
        }
        return facts;
    }

    static void add(StringJoiner facts, String name, Object... values) throws Exception {
        for (Object value : values) {
            if (value instanceof Quantity) {
                value = ((Quantity) value).value() + " " + ((Quantity) value).unit().getSymbol();
            }
            facts.add(name + "=" + URLEncoder.encode(String.valueOf(value), "UTF-8"));
        }
    }

    static void writePixels(ChannelSeparator reader, Path path) throws Exception {
        try (FileOutputStream pixels = new FileOutputStream(path.toFile())) {
            for (int t = 0; t < reader.getSizeT(); t++) {
                for (int c = 0; c < reader.getSizeC(); c++) {
                    for (int z = 0; z < reader.getSizeZ(); z++) {
                        pixels.write(reader.openBytes(reader.getIndex(z, c, t)));
                    }
                }
            }
        }
    }
}
