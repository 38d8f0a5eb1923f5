//! Networks, in which every subnet has a fixed range.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use cdk_core::SameAs;
use cdk_core::prelude::*;

use crate::bindings::aws;
use crate::builder::{getters, refers_to, setters};
use crate::firewall::ANYWHERE;
use crate::{Metric, Statistic};

/// The zones that have a slot, in the order of their slots.
const ZONES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

/// The bits of an address that choose a slot: two for the tier, and three for the zone.
const SLOT_BITS: u8 = 5;

/// A VPC with a subnet for each tier in each zone.
///
/// Its range is cut into 32 slots, eight for each tier, and a subnet's slot depends only on its
/// tier and its zone's letter. So adding or removing a zone or a tier changes no other subnet. The
/// last eight slots are left for subnets of your own.
///
/// Every subnet reaches S3 and DynamoDB through gateway endpoints, which are free.
#[derive(Clone)]
pub struct Vpc {
    reference: VpcRef,
    scope: Scope,
    vpc: aws::Vpc,
    default_security_group: aws::DefaultSecurityGroup,
    internet_gateway: Option<aws::InternetGateway>,
    s3_endpoint: aws::VpcEndpoint,
    dynamodb_endpoint: aws::VpcEndpoint,
    subnets: Vec<Subnet>,
}

refers_to!(Vpc => VpcRef);

/// What a subnet can reach. The numbers are slots, and never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The internet, in both directions, for what has a public address.
    Public = 0,
    /// The internet, outwards only, through a NAT gateway.
    Private = 1,
    /// Nothing outside the VPC but S3 and DynamoDB.
    Isolated = 2,
}

impl Tier {
    fn id(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Private => "private",
            Self::Isolated => "isolated",
        }
    }
}

/// How many NAT gateways serve the private tier. Each costs about $0.05 an hour with its address,
/// which is $37 a month, and $0.045 for each GB.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nat {
    /// One in each zone, so that the loss of a zone cuts off no other.
    PerZone,
    /// One for all zones, in the zone that is listed first.
    Shared,
}

/// The resources of one tier in one zone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Subnet {
    /// Its tier.
    pub tier: Tier,
    /// The letter of its zone.
    pub zone: String,
    /// The `aws_subnet`.
    pub subnet: aws::Subnet,
    /// Its own route table.
    pub route_table: aws::RouteTable,
    /// What joins the two.
    pub association: aws::RouteTableAssociation,
    /// The route to the internet, unless the subnet is isolated.
    pub default_route: Option<aws::Route>,
    /// The NAT gateway in a public subnet that has one, and its address.
    pub nat: Option<(aws::NatGateway, aws::Eip)>,
}

/// The builder of a [`Vpc`].
#[must_use = "call `add_to`"]
pub struct VpcBuilder {
    options: Options,
}

struct Options {
    range: String,
    zones: Vec<String>,
    tiers: BTreeSet<Tier>,
    nat: Nat,
}

impl Vpc {
    /// Starts a VPC. By default it has two NAT gateways, which [cost money by the hour](Nat).
    pub fn builder() -> VpcBuilder {
        let options = Options {
            range: "10.0.0.0/16".into(),
            zones: vec!["a".into(), "b".into()],
            tiers: [Tier::Public, Tier::Private, Tier::Isolated].into(),
            nat: Nat::PerZone,
        };
        VpcBuilder { options }
    }

    /// A VPC that was made elsewhere. Name its subnets with [`VpcRef::with_subnets`].
    pub fn existing(id: impl IntoExpr<String>) -> VpcRef {
        VpcRef { id: id.into_expr(), tiers: BTreeMap::new(), zone_count: None }
    }

    /// Like [`existing`](Self::existing), for an `aws_vpc` of any bindings.
    pub fn from_handle(vpc: &impl SameAs<aws::Vpc>) -> VpcRef {
        let vpc: aws::Vpc = vpc.rebind();
        Self::existing(vpc.id())
    }

    getters! {
        /// Holds all of the VPC's resources.
        scope: Scope;
        /// The `aws_vpc`.
        vpc: aws::Vpc;
        /// The group that AWS gives to what names no other. It has been emptied of rules.
        default_security_group: aws::DefaultSecurityGroup;
        /// The gateway of the public tier, if there is one.
        internet_gateway: Option<aws::InternetGateway>;
        /// The gateway endpoint for S3.
        s3_endpoint: aws::VpcEndpoint;
        /// The gateway endpoint for DynamoDB.
        dynamodb_endpoint: aws::VpcEndpoint;
    }

    /// Every subnet, with its routes and its NAT gateway.
    pub fn subnets(&self) -> &[Subnet] {
        &self.subnets
    }

    /// For each NAT gateway, its zone and the number of connections for which it had no port.
    pub fn metric_nat_errors(&self) -> Vec<(String, Metric)> {
        let metric = Metric::new("AWS/NATGateway", "ErrorPortAllocation", Statistic::Sum);
        let of_subnet = |subnet: &Subnet| {
            let (gateway, _) = subnet.nat.as_ref()?;
            Some((subnet.zone.clone(), metric.clone().dimension("NatGatewayId", gateway.id())))
        };
        self.subnets.iter().filter_map(of_subnet).collect()
    }
}

impl VpcBuilder {
    setters! {
        /// The IPv4 range, from a `/16` to a `/22`. The default is `10.0.0.0/16`.
        range(range: impl Into<String>) = range.into();
        /// The letters of the zones in the provider's region, from `a` to `h`. The default is `a`
        /// and `b`.
        zones(zones: impl IntoIterator<Item: Into<String>>) =
            zones.into_iter().map(Into::into).collect();
        /// The tiers. The default is all three. Without the private one, there is no NAT gateway.
        tiers(tiers: impl IntoIterator<Item = Tier>) = tiers.into_iter().collect();
        /// How many NAT gateways there are. The default is one in each zone.
        nat(nat: Nat) = nat;
    }

    /// Adds the VPC to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Vpc {
        let (scope, options) = (scope.scope(id), self.options);
        if let Err(message) = options.check() {
            scope.error(message);
        }
        let vpc = aws::Vpc::builder()
            .cidr_block(&options.range)
            .enable_dns_hostnames(true)
            .tags(name_tag(&scope))
            .add_to(&scope, "vpc");
        let default_security_group = aws::DefaultSecurityGroup::builder()
            .vpc_id(vpc.id())
            .ingress(|rule| rule.none())
            .egress(|rule| rule.none())
            .add_to(&scope, "default-firewall");
        let mut internet_gateway = None;
        if options.tiers.contains(&Tier::Public) {
            let gateway = aws::InternetGateway::builder().vpc_id(vpc.id()).tags(name_tag(&scope));
            internet_gateway = Some(gateway.add_to(&scope, "internet"));
        }

        let mut layout = Layout {
            scope: &scope,
            options: &options,
            vpc: &vpc,
            internet_gateway,
            subnets: vec![],
        };
        // The public tier is first, since the private one is routed through it.
        for tier in &options.tiers {
            for zone in BTreeSet::from_iter(&options.zones) {
                layout.add_subnet(*tier, zone);
            }
        }
        let (s3_endpoint, dynamodb_endpoint) = (layout.endpoint("s3"), layout.endpoint("dynamodb"));
        let Layout { internet_gateway, subnets, .. } = layout;

        let ids = |tier: &Tier| {
            let subnets = subnets.iter().filter(|subnet| subnet.tier == *tier);
            // Whatever is given the id through the association waits for the subnet's routes.
            (*tier, Expr::list(subnets.map(|subnet| subnet.association.subnet_id())))
        };
        let tiers = options.tiers.iter().map(ids).collect();
        Vpc {
            reference: VpcRef { id: vpc.id(), tiers, zone_count: Some(options.zones.len()) },
            scope,
            vpc,
            default_security_group,
            internet_gateway,
            s3_endpoint,
            dynamodb_endpoint,
            subnets,
        }
    }
}

impl Options {
    fn check(&self) -> Result<(), String> {
        let range = &self.range;
        let parsed = range.split_once('/').and_then(|(address, length)| {
            Some((address.parse::<Ipv4Addr>().ok()?, length.parse::<u32>().ok()?))
        });
        // A load balancer needs subnets of at least a /27.
        if !matches!(parsed, Some((start, length @ 16..=22)) if start.to_bits() << length == 0) {
            return Err(format!(
                "`{range}` cannot be the range of this VPC; give its first address and a length \
                 from 16 to 22, such as `10.0.0.0/16`"
            ));
        }
        if let Some(zone) = self.zones.iter().find(|zone| !ZONES.contains(&zone.as_str())) {
            return Err(format!(
                "`{zone}` is not the letter of a zone; give one from `a` to `h`, without the region"
            ));
        }
        let mut seen = BTreeSet::new();
        if let Some(zone) = self.zones.iter().find(|zone| !seen.insert(*zone)) {
            return Err(format!("the zone `{zone}` is listed twice; list it once"));
        }
        if self.zones.is_empty() || self.tiers.is_empty() {
            return Err("a VPC needs a subnet; give it at least one zone and one tier".into());
        }
        if self.tiers.contains(&Tier::Private) && !self.tiers.contains(&Tier::Public) {
            return Err("the private tier's NAT gateways are in the public tier; add \
                        `Tier::Public`, or use `Tier::Isolated`"
                .into());
        }
        Ok(())
    }

    fn nat_zone_for<'a>(&'a self, zone: &'a str) -> &'a str {
        match (self.nat, self.zones.first()) {
            (Nat::Shared, Some(first)) => first,
            _ => zone,
        }
    }
}

fn name_tag(scope: &Scope) -> Expr<Map<String>> {
    map! { "Name" => scope.path() }
}

/// A VPC whose subnets are being added.
struct Layout<'a> {
    scope: &'a Scope,
    options: &'a Options,
    vpc: &'a aws::Vpc,
    internet_gateway: Option<aws::InternetGateway>,
    subnets: Vec<Subnet>,
}

impl Layout<'_> {
    #[track_caller]
    fn add_subnet(&mut self, tier: Tier, zone: &str) {
        let Some(zone_slot) = ZONES.iter().position(|known| *known == zone) else { return };
        let (scope, options) = (self.scope.scope(format!("{}-{zone}", tier.id())), self.options);
        let slot = tier as usize * ZONES.len() + zone_slot;
        // With `create_before_destroy`, a subnet or a table that leaves the program is deleted only
        // after its users have moved out.
        let subnet = aws::Subnet::builder()
            .vpc_id(self.vpc.id())
            .availability_zone(template!("{}{zone}", self.vpc.region()))
            .cidr_block(fns::cidrsubnet(&options.range, SLOT_BITS, slot))
            .tags(name_tag(&scope))
            .create_before_destroy(true)
            .add_to(&scope, "subnet");
        let route_table = aws::RouteTable::builder()
            .vpc_id(self.vpc.id())
            .tags(name_tag(&scope))
            .create_before_destroy(true)
            .add_to(&scope, "routes");
        let default_route = self.default_route(&scope, &route_table, tier, zone);
        let association = aws::RouteTableAssociation::builder()
            .subnet_id(subnet.id())
            .route_table_id(route_table.id())
            .depends_on(&Vec::from_iter(&default_route))
            .add_to(&scope, "association");

        let has_nat = tier == Tier::Public
            && options.tiers.contains(&Tier::Private)
            && options.nat_zone_for(zone) == zone;
        let nat = if has_nat { Some(nat_gateway(&scope, &association)) } else { None };
        let zone = zone.into();
        self.subnets.push(Subnet {
            tier,
            zone,
            subnet,
            route_table,
            association,
            default_route,
            nat,
        });
    }

    #[track_caller]
    fn default_route(
        &self,
        scope: &Scope,
        table: &aws::RouteTable,
        tier: Tier,
        zone: &str,
    ) -> Option<aws::Route> {
        let route = aws::Route::builder().route_table_id(table.id());
        let route = match tier {
            Tier::Public => route.gateway_id(self.internet_gateway.as_ref()?.id()),
            Tier::Private => {
                let zone = self.options.nat_zone_for(zone);
                let mut in_zone = self.subnets.iter().filter(|subnet| subnet.zone == zone);
                route.nat_gateway_id(in_zone.find_map(|subnet| subnet.nat.as_ref())?.0.id())
            }
            Tier::Isolated => return None,
        };
        Some(route.destination_cidr_block(ANYWHERE).add_to(scope, "default-route"))
    }

    #[track_caller]
    fn endpoint(&self, service: &str) -> aws::VpcEndpoint {
        aws::VpcEndpoint::builder()
            .vpc_id(self.vpc.id())
            .service_name(template!("com.amazonaws.{}.{service}", self.vpc.region()))
            .route_table_ids(Expr::list(self.subnets.iter().map(|subnet| subnet.route_table.id())))
            .add_to(self.scope, service)
    }
}

#[track_caller]
fn nat_gateway(scope: &Scope, subnet: &aws::RouteTableAssociation) -> (aws::NatGateway, aws::Eip) {
    let address =
        aws::Eip::builder().domain("vpc").tags(name_tag(scope)).add_to(scope, "nat-address");
    let gateway = aws::NatGateway::builder()
        .subnet_id(subnet.subnet_id())
        .allocation_id(address.id())
        .tags(name_tag(scope))
        .add_to(scope, "nat");
    (gateway, address)
}

/// A VPC that other constructs can be put in, wherever it was made.
#[derive(Clone)]
pub struct VpcRef {
    id: Expr<String>,
    tiers: BTreeMap<Tier, Expr<List<String>>>,
    /// Not known of a VPC that was made elsewhere.
    zone_count: Option<usize>,
}

impl VpcRef {
    getters! {
        /// The VPC's id.
        id: Expr<String>;
    }

    /// Says that the subnets with these ids make up `tier`.
    #[must_use]
    pub fn with_subnets(&self, tier: Tier, ids: impl IntoExpr<List<String>>) -> Self {
        let mut vpc = Self { zone_count: None, ..self.clone() };
        vpc.tiers.insert(tier, ids.into_expr());
        vpc
    }

    /// The ids of the subnets of `tier`, if the VPC has that tier.
    pub fn subnet_ids(&self, tier: Tier) -> Option<Expr<List<String>>> {
        self.tiers.get(&tier).cloned()
    }

    /// The subnets for the construct at `user`, which gets an error if there are none.
    #[track_caller]
    pub(crate) fn subnets_for(&self, user: &Scope, tier: Tier) -> Expr<List<String>> {
        if !self.tiers.contains_key(&tier) {
            user.error(format!(
                "this needs subnets of `Tier::{tier:?}`, and its VPC has none; add that tier to \
                 the VPC, or choose another with `.tier(..)`"
            ));
        }
        self.subnet_ids(tier).unwrap_or_else(|| Expr::list([""; 0]))
    }

    /// Gives the construct at `user`, which is `what`, an error if the VPC has only one zone.
    #[track_caller]
    pub(crate) fn require_two_zones(&self, user: &Scope, what: &str) {
        if self.zone_count == Some(1) {
            user.error(format!("{what} needs subnets in two zones; add a zone to its VPC"));
        }
    }
}
