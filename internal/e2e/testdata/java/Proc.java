import org.omg.CORBA.ORB;
import org.omg.CORBA.portable.InputStream;
import org.omg.CORBA.portable.InvokeHandler;
import org.omg.CORBA.portable.ObjectImpl;
import org.omg.CORBA.portable.OutputStream;
import org.omg.CORBA.portable.ResponseHandler;
import org.omg.PortableServer.POA;
import org.omg.PortableServer.POAHelper;
import org.omg.PortableServer.Servant;

// A component on the ORB of Java 8, which REDHAWK's Java components use. It prints the calls that it gets.
public class Proc extends Servant implements InvokeHandler {
  private boolean started;

  public String[] _all_interfaces(POA poa, byte[] id) {
    return new String[] {"IDL:CF/Resource:1.0"};
  }

  public OutputStream _invoke(String operation, InputStream in, ResponseHandler handler) {
    OutputStream out = handler.createReply();
    if (operation.equals("_get_started")) {
      out.write_boolean(started);
      return out;
    }
    if (operation.equals("start") || operation.equals("stop")) started = operation.equals("start");
    System.out.println("called " + operation);
    return out;
  }

  static String argument(String[] arguments, String name) {
    return arguments[java.util.Arrays.asList(arguments).indexOf(name) + 1];
  }

  public static void main(String[] arguments) throws Exception {
    ORB orb = ORB.init(new String[0], null);
    POA poa = POAHelper.narrow(orb.resolve_initial_references("RootPOA"));
    poa.the_POAManager().activate();
    ObjectImpl registrar = (ObjectImpl) orb.string_to_object(argument(arguments, "NAMING_CONTEXT_IOR"));

    // Java sends a request of this size in fragments.
    OutputStream question = registrar._request("_is_a", true);
    question.write_string(new String(new char[5000]).replace('\0', 'x'));
    if (registrar._invoke(question).read_boolean()) throw new IllegalStateException("it claims an unknown type");

    OutputStream request = registrar._request("registerComponent", true);
    request.write_string(argument(arguments, "NAME_BINDING"));
    request.write_Object(poa.servant_to_reference(new Proc()));
    registrar._invoke(request);
    orb.run();
  }
}
