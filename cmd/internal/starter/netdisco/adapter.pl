# Runs an installed Netdisco as a falsepath collector.
#
# `setup` creates Netdisco's schema. `serve` answers JSON requests: a poll runs the discover and macsuck jobs for one
# switch, each in a child process as in netdisco-backend. Netdisco reads netdisco.yml in place of its deployment.yml.
use strict;
use warnings;

use Cwd 'getcwd';
use JSON::PP ();
use Module::Load ();
use POSIX ();

my @JOB_ACTIONS = qw(discover macsuck);
my @DEVICE_CLASSES = qw(SNMP::Info SNMP::Info::Layer2 SNMP::Info::Layer3);

# Loads the workers and the MIBs once, since that takes longer than a job.
sub load_netdisco {
    Module::Load::load($_) for qw(App::Netdisco App::Netdisco::Backend::Job App::Netdisco::Util::DNS);
    Module::Load::load($_) for qw(App::Netdisco::Util::SNMP Dancer::Plugin::DBIC Moo::Role);

    # Netdisco resolves each sysName whatever its dns setting says, and queues jobs for a backend through hooks.
    no warnings qw(once redefine);
    *App::Netdisco::Util::DNS::ipv4_from_hostname = sub { return undef };
    Dancer::Config::setting(hooks => []);

    Moo::Role->apply_roles_to_package('Worker', 'App::Netdisco::Worker::Runner');
    for my $plugin (@{ Dancer::Config::setting('worker_plugins') }) {
        my ($action) = split /::/, lc $plugin;
        Module::Load::load("App::Netdisco::Worker::Plugin::$plugin") if grep { $_ eq $action } @JOB_ACTIONS;
    }
    for my $class (@DEVICE_CLASSES) {
        Module::Load::load($class);
        $class->new(Offline => 1, Cache => {}, AutoSpecify => 0, IgnoreNetSNMPConf => 1,
            MibDirs => [App::Netdisco::Util::SNMP::get_mibdirs()]);
    }
    get_schema();
}

# 'netdisco' is an alias of 'default'. If it is opened first, the two get separate connections, and a job deadlocks.
sub get_schema { return Dancer::Plugin::DBIC::schema('default') }

package Worker {
    use Moo;
}

# Adds the devices as already discovered. Netdisco locates hosts on the link to a neighbor that it has not discovered.
sub register_switches {
    my ($devices) = @_;
    my $schema = get_schema();
    for my $device (@$devices) {
        $schema->resultset('Device')->create({ ip => $device->{address} });
        $schema->resultset('DeviceIp')->create({ ip => $device->{address}, alias => $device->{address} });
    }
    $schema->storage->disconnect;
}

# Runs one job in a child process, and returns whether its status is "done".
sub run_job {
    my ($action, $device) = @_;
    my $pid = fork // die "fork: $!\n";
    if ($pid == 0) {
        Dancer::Config::setting(snmp_remoteport => { $device->{snmp_port} => ['group:__ANY__'] });
        Dancer::Config::setting(device_auth => [{ tag => 'falsepath', driver => 'snmp', read => 1, community => $device->{community} }]);
        my $job = App::Netdisco::Backend::Job->new({ job => 0, action => $action, device => $device->{address} });
        my $succeeded = eval { Worker->new->run($job); $job->status eq 'done' };
        warn "$action $device->{name}: ", ($@ || $job->log), "\n" unless $succeeded;
        get_schema()->storage->disconnect;
        POSIX::_exit($succeeded ? 0 : 1);
    }
    waitpid $pid, 0;
    return $? == 0;
}

sub handle_request {
    my ($request) = @_;
    return { protocol => 1 } if $request->{op} eq 'hello';
    if ($request->{op} eq 'reset') {
        register_switches($request->{devices});
        return {};
    }
    if ($request->{op} eq 'poll') {
        my @failed_actions = grep { !run_job($_, $request->{device}) } @JOB_ACTIONS;
        return @failed_actions ? { error => "failed jobs: @failed_actions" } : {};
    }
    return { error => "unknown op $request->{op}" };
}

my $mode = shift // '';
die "usage: adapter.pl setup|serve\n" unless $mode eq 'setup' || $mode eq 'serve';

# Netdisco's own variables take precedence over PG*, and could name a production database.
delete @ENV{ grep { /^NETDISCO_/ && $_ ne 'NETDISCO_HOME' } keys %ENV };
$ENV{NETDISCO_HOME} ||= $ENV{HOME};
$ENV{DANCER_ENVDIR} = getcwd();
$ENV{DANCER_ENVIRONMENT} = 'netdisco';
if ($mode eq 'setup') {
    exec 'netdisco-db-deploy' or die "netdisco-db-deploy: $!\n";
}

open my $replies, '>&', \*STDOUT or die "dup stdout: $!\n";
open STDOUT, '>&', \*STDERR or die "dup stderr: $!\n";
$replies->autoflush(1);
load_netdisco();
while (my $line = <STDIN>) {
    my $reply = eval { handle_request(JSON::PP::decode_json($line)) } // { error => "$@" };
    print {$replies} JSON::PP::encode_json($reply), "\n";
}
