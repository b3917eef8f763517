import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.emf.common.util.Diagnostic;
import org.eclipse.emf.common.util.URI;
import org.eclipse.emf.ecore.EObject;
import org.eclipse.emf.ecore.resource.Resource;
import org.eclipse.emf.ecore.resource.ResourceSet;
import org.eclipse.emf.ecore.resource.impl.ResourceSetImpl;
import org.eclipse.emf.ecore.util.Diagnostician;
import org.eclipse.emf.ecore.util.EcoreUtil;
import org.eclipse.emf.ecore.xmi.XMLResource;
import org.eclipse.uml2.uml.Activity;
import org.eclipse.uml2.uml.ActivityEdge;
import org.eclipse.uml2.uml.ActivityNode;
import org.eclipse.uml2.uml.Element;
import org.eclipse.uml2.uml.Model;
import org.eclipse.uml2.uml.Profile;
import org.eclipse.uml2.uml.Stereotype;
import org.eclipse.uml2.uml.UMLFactory;
import org.eclipse.uml2.uml.UMLPackage;
import org.eclipse.uml2.uml.resources.util.UMLResourcesUtil;
import org.eclipse.uml2.uml.util.UMLUtil;

/**
 * Loads and validates each file with Eclipse UML2, then applies the profile to a new model and
 * saves that. Arguments: the profile, the file to save, and the models to check.
 */
public class CheckModels {
  private static final UMLPackage UML = UMLPackage.eINSTANCE;

  public static void main(String[] arguments) throws Exception {
    boolean good = check(arguments[0]);
    for (String path : List.of(arguments).subList(2, arguments.length)) {
      good &= check(path);
    }
    drawWith(arguments[0], arguments[1]);
    System.exit(good ? 0 : 1);
  }

  private static URI uri(String path) {
    return URI.createFileURI(new File(path).getAbsolutePath());
  }

  private static ResourceSet resources() {
    return UMLResourcesUtil.init(new ResourceSetImpl());
  }

  private static boolean check(String path) {
    Resource resource = resources().getResource(uri(path), true);
    List<Object> faults = new ArrayList<>(resource.getErrors());
    faults.addAll(((XMLResource) resource).getEObjectToExtensionMap().keySet());
    faults.addAll(EcoreUtil.UnresolvedProxyCrossReferencer.find(resource).keySet());
    int applications = 0;
    for (EObject root : resource.getContents()) {
      for (Diagnostic diagnostic : Diagnostician.INSTANCE.validate(root).getChildren()) {
        faults.add(diagnostic.getMessage());
      }
      if (!(root instanceof Element)) {
        Element base = UMLUtil.getBaseElement(root);
        if (base == null || !base.getAppliedStereotypes().contains(UMLUtil.getStereotype(root))) {
          faults.add("not applied: " + root.eClass().getName());
        }
        applications++;
      }
    }
    System.out.printf("%s: %d applications, %d faults%n", path, applications, faults.size());
    faults.forEach(fault -> System.out.println("  " + fault));
    return faults.isEmpty();
  }

  /** Ten tasks of 3 s and then two, on four cores: 12 s. */
  private static void drawWith(String profilePath, String path) throws Exception {
    ResourceSet resources = resources();
    Profile profile = (Profile) resources.getResource(uri(profilePath), true).getContents().get(0);
    Model model = UMLFactory.eINSTANCE.createModel();
    Resource resource = resources.createResource(uri(path));
    resource.getContents().add(model);
    model.applyProfile(profile);
    tag(model.createPackagedElement("cluster", UML.getDevice()), "GaExecHost", "resMult", "4");
    Activity job = (Activity) model.createPackagedElement("Job", UML.getActivity());
    tag(job, "TezScenario", "maxTaskParallelism", "9");
    ActivityEdge edge = job.createEdge("shuffle", UML.getControlFlow());
    edge.setSource(vertex(job, "Map", "10"));
    edge.setTarget(vertex(job, "Reduce", "2"));
    tag(edge, "TezEdge", "dataMovementType", "ScatterGather");
    resource.save(null);
  }

  private static ActivityNode vertex(Activity job, String name, String tasks) {
    ActivityNode action = job.createOwnedNode(name, UML.getOpaqueAction());
    Stereotype vertex = tag(action, "TezVertex", "parallelism", tasks);
    action.setValue(vertex, "hostDemand[0]", "(expr=3, unit=s, statQ=determ)");
    return action;
  }

  private static Stereotype tag(Element element, String name, String tag, String value) {
    Stereotype stereotype = element.getApplicableStereotype("Tez::" + name);
    element.applyStereotype(stereotype);
    element.setValue(stereotype, tag, value);
    return stereotype;
  }
}
