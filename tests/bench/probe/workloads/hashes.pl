# Fills and drops hashes of short strings. It takes a number of rounds.
use strict;
use warnings;

my $keys = 0;
for my $turn (1 .. 100 * $ARGV[0]) {
    my %users = map { ("user$turn-$_" => { name => "n$_" x 3, tags => [$_, "t$_"] }) } 1 .. 5000;
    $keys += keys %users;
}
print "$keys\n";
