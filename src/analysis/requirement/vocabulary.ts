// English words by the part they play in a requirement. Nouns are in the singular, verbs in the base form.
import { setOf } from "../../base/collections.js";

export const DETERMINERS = setOf(`a an the their his her its our my your each every all any some this these those no
  another both several many multiple one two three more other own`);

/** The word after one of these is a verb. */
export const MODALS = setOf("can cannot could should must may might shall will would please");

/** What follows one of these is a means, a place or a manner, and seldom a thing to store. */
export const MEANS = setOf(`using via through by in into as from at over under within without after before during
  when if unless until while because so than per across against instead since between`);

export const FUNCTION_WORDS = setOf(`and or but nor not to of for on with about up down out off back also only just
  then that which who whose what where how why there here it them they we us you i me he she him is are was were be
  been being am has have had do does did don doesn isn aren won able too very again now etc eg ie plus including
  everything something anything nothing everyone someone anyone everybody themselves itself less most once always never
  often yet still well even such same either whether like hello later earlier soon
  anywhere everywhere away together ahead`);

/** With one of these, a sentence is about something that exists. */
export const MAINTENANCE_VERBS =
  setOf(`fix improve refactor upgrade bump optimize optimise speed clean cleanup tidy polish
  simplify rewrite reduce increase investigate debug tweak resolve migrate modernize reformat revert deprecate`);

export const VERBS = setOf(`add create implement build make introduce support enable allow let provide give need want
  manage edit update delete remove show display see get fetch retrieve read write save persist keep send receive handle
  use expose return include contain belong change set define extend integrate generate validate verify ensure require
  track submit select choose pick find browse cancel approve reject accept assign attach mark open close register sign
  render load become leave put take go work run look appear exist develop prevent publish disable restore rename move
  reset customize configure calculate notify buy sell pay join know try apply receive replace reorder hide reach`);

/** Verbs at the start of a clause, and nouns elsewhere. */
export const VERB_NOUNS = setOf(`list view store record log search filter sort export import upload download share
  archive schedule process place post offer book sync refund invite design capture issue flag pin star count`);

/** Verbs whose result is a thing to store. To comment on a post makes a comment, for example. */
export const ACTS: ReadonlyMap<string, string> = new Map([
  ..."comment review bookmark like vote tag follow favorite favourite reply"
    .split(" ")
    .map((verb) => [verb, verb] as const),
  ["rate", "rating"],
  ["subscribe", "subscription"],
  ["invite", "invitation"],
  ["react", "reaction"],
]);

export const ADJECTIVES = setOf(`new old basic simple full complete custom public private secure fast faster slow
  slower quick better good bad nice nicer great big small large long short recent latest current next previous first
  last single bulk daily active inactive dark light empty invalid valid wrong broken flaky duplicate unique main whole
  general overall internal external global local real realtime soft hard optional responsive mobile automatic manual
  initial default specific certain different various existing missing overdue unpaid paid top modern easy easier
  pretty prettier ready high low due extra additional individual personal multi self non re`);

/**
 * What is done with a thing, or built for it. The words before one of these name the thing, as in `invoice management`.
 */
export const FEATURES = setOf(`management manager crud authentication authorization auth login logout signin signup
  registration creation deletion editing editor tracking listing list search filter filtering sorting pagination
  export import upload validation verification handling processing support system feature functionality module service
  flow workflow catalog catalogue directory history overview detail summary dashboard page screen view form table
  component modal dialog button widget card chart grid panel ui interface api endpoint route controller model entity
  type schema migration database storage resource record data info information sync sharing moderation administration
  scheduling checkout approval reset lookup section tab picker selector archive integration capability ability
  billing reporting analytics`);

/** Parts of a thing. The word before one of these names the thing, as in `user email`. */
export const ATTRIBUTES = setOf(`id name title description email password username price amount quantity total date
  time timestamp status state number count size color colour url slug body text content avatar phone age bio code
  firstname lastname deadline priority value label length level score sku expiry expiration revenue`);

/** The word before one of these names a part of a thing, as in `nickname column`. */
export const FIELDS = setOf("field column attribute property flag parameter option");

/** These are parts of a thing if the repository has that thing, as in `user profile`. Otherwise they are entities. */
export const FACETS = setOf("profile setting preference");

/** The people who act in most requirements, whatever those are about. */
export const ACTORS = setOf("user admin administrator visitor developer person owner");

export const PRODUCTS = setOf(`jwt oauth oauth2 oidc saml sso ldap rest restful graphql grpc http https json xml yaml
  csv pdf html css sql sqlite mysql postgres postgresql mongodb mongo redis kafka elasticsearch docker kubernetes aws s3
  azure gcp google github gitlab facebook twitter apple microsoft slack stripe paypal twilio sendgrid firebase supabase
  react vue svelte angular nextjs nestjs express django rails flask node nodejs typescript javascript python prisma
  knex tailwind bcrypt zod websocket markdown npm eslint webpack vite jest git ios android excel cors tls`);

/** Words about software itself. */
export const TECHNICAL = setOf(`app application backend frontend server client web site browser db code codebase repo
  repository test testing bug typo error exception crash failure performance security speed latency memory leak cache
  caching logging config configuration dependency library framework version pipeline ci cd deployment script readme doc
  documentation refactoring lint linting style styling layout theme mode header footer sidebar navbar navigation menu
  middleware token cookie hash hashing encryption limit limiting rate request response query index function method
  class helper util utility thing stuff way part bit lot case time day week month year hour minute second today access
  usage quality experience accessibility reliability stability startup coverage timeout retry health base common shared
  core root home operation logic format input output result improvement change warning font icon animation spinner
  world problem behavior behaviour infrastructure architecture monitoring compatibility translation i18n toggle factor`);

/** Technical words that can end the name of an entity (`payment methods`), and those that can begin one. */
export const ENDINGS = setOf("method application request token flag result version");
export const BEGINNINGS = setOf("time access test health");

/** Nouns that end as adverbs, participles or adjectives do. */
export const LOOKALIKES = setOf(`feed seed bed breed family reply supply assembly anomaly rally table variable
  deliverable timetable cable receivable payable vegetable booking listing rating meeting setting posting building
  training recording drawing painting offering shipping shopping billing pricing reading mailing ranking screening
  briefing hearing finding parking saving earning holding ring thing string ping mapping landing opening`);
